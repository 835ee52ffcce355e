// A live project behind a real web server, set up by one of the example files.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "stack/network.h"
#include "support/live_project.h"

namespace allot::test {

enum class Front : std::uint8_t { nginx, apache_proxy_fcgi, apache_fcgid, apache_cgi };

class Site {
 public:
  explicit Site(Front front);

  [[nodiscard]] std::string url() const;
  [[nodiscard]] LiveProject& project() { return project_; }

  // Through curl, with any further options of its own.
  [[nodiscard]] fleet::Reply post(const std::string& body,
                                  const std::vector<std::string>& options = {});

 private:
  void start_apache(const std::string& example, const std::vector<std::string>& modules);
  [[nodiscard]] std::string example(const std::string& name) const;

  int port_ = stack::free_port();
  LiveProject project_;
  std::deque<Process> processes_;
};

struct Run {
  int status = 0;
  std::string output;  // Both streams.
};

// Runs the command to its end.
Run run(Command command);

}  // namespace allot::test
