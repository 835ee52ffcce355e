#include "benchmark/server.h"

#include <stdexcept>
#include <thread>

#include <fcntl.h>

#include "fleet/fastcgi_client.h"

namespace allot::benchmark {
namespace {

// A helper has no way to say that it is ready.
constexpr std::chrono::seconds helper_start_up{3};

}  // namespace

Server::Server(const Contender& contender, const fs::path& project)
    : cgi_(contender.cgi),
      command_{.arguments = contender.helper,
               .directory = project / "cgi-bin",
               .output = project / "scheduler.out",
               .environment = {{"BOINC_PROJECT_DIR", project}}},
      socket_(project / "fastcgi.sock") {
  fs::remove(socket_);
  if (contender.unix_socket) listener_ = stack::Listener(socket_);
  if (!contender.helper.empty()) {
    helper_ = &processes_.emplace_back(command_);
    std::this_thread::sleep_for(helper_start_up);
  }
  command_.arguments = {contender.program};
  command_.input = listener_.socket.get();
  for (int i = 0; i < contender.processes && !cgi_; ++i) processes_.emplace_back(command_);
  listener_.socket = Descriptor();  // If the scheduler dies, calls must fail and not wait.
}

// SIGHUP is how BOINC's daemons are stopped; it lets a feeder release its shared memory.
Server::~Server() {
  if (helper_ != nullptr) helper_->stop(SIGHUP);
}

Descriptor Server::connect() const {
  return listener_.port != 0 ? stack::connect_to(listener_.port) : stack::connect_to(socket_);
}

std::string Server::answer(const std::string& request, const std::string& path) {
  return cgi_ ? run_once(request) : fleet::FastCgiCall(connect(), request, path).response();
}

std::string Server::run_once(const std::string& request) {
  const ScratchFolder folder;
  write_file(folder.path() / "request", request);
  const Descriptor input(open((folder.path() / "request").c_str(), O_RDONLY | O_CLOEXEC));
  Command command = command_;
  command.input = input.get();
  command.output = folder.path() / "response";
  command.environment.insert({{"GATEWAY_INTERFACE", "CGI/1.1"},
                              {"REQUEST_METHOD", "POST"},
                              {"REMOTE_ADDR", "127.0.0.1"},
                              {"CONTENT_LENGTH", std::to_string(request.size())}});
  Process process(command);
  process.require_success();
  cgi_seconds_ += process.cpu_seconds();
  return read_file(command.output);
}

double Server::cpu_seconds() const {
  double seconds = cgi_seconds_;
  for (const Process& process : processes_) seconds += process.cpu_seconds();
  return seconds;
}

double Server::peak_memory() const {
  double bytes = 0;
  for (const Process& process : processes_) {
    const double most = process.most_memory_so_far();
    if (most == 0) throw std::runtime_error("the scheduler or its helper has stopped");
    bytes += most;
  }
  return bytes;
}

}  // namespace allot::benchmark
