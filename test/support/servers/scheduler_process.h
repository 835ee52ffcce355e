#pragma once

#include <string>
#include <vector>

#include "stack/network.h"
#include "support/live_project.h"

namespace allot::test {

// allot-sched with a listening socket as its descriptor 0. `launcher` is a command that runs it.
struct FastCgiServer {
  explicit FastCgiServer(const LiveProject& project, std::vector<std::string> launcher = {})
      : process({.arguments = with_scheduler(std::move(launcher)),
                 .directory = project.folder() / "cgi-bin",
                 .input = listener.socket.get()}) {}

  static std::vector<std::string> with_scheduler(std::vector<std::string> arguments) {
    arguments.push_back(sibling_program("allot-sched"));
    return arguments;
  }

  stack::Listener listener;
  Process process;
};

}  // namespace allot::test
