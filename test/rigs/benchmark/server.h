#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "base/subprocess.h"
#include "stack/network.h"

namespace allot::benchmark {

struct Contender {
  fs::path program;
  int processes = 1;
  std::vector<std::string> helper;  // A daemon that the scheduler needs, with its arguments.
  bool cgi = false;                 // It is started for each request.
  bool unix_socket = false;         // It listens on one, and not on a port.
};

// One scheduler, serving a project until it is destroyed.
class Server {
 public:
  Server(const Contender& contender, const fs::path& project);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // The response, with its CGI headers. Any thread may call it.
  [[nodiscard]] std::string answer(const std::string& request, const std::string& path = "/");

  [[nodiscard]] Descriptor connect() const;

  // Both are sums over its lasting processes, the helper included. The time of CGI runs is added.
  [[nodiscard]] double cpu_seconds() const;
  [[nodiscard]] double peak_memory() const;

 private:
  [[nodiscard]] std::string run_once(const std::string& request);

  bool cgi_;
  Command command_;
  fs::path socket_;
  stack::Listener listener_;
  std::deque<Process> processes_;
  Process* helper_ = nullptr;
  std::atomic<double> cgi_seconds_ = 0;
};

}  // namespace allot::benchmark
