// An app's own checker, validator and assimilator.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/project.h"

namespace allot::project {

// "bin/<app>_<role>" in the project's folder.
[[nodiscard]] fs::path script_path(const config::Project& project, std::string_view app,
                                   std::string_view role);

// Asked again and again while a script runs. It must not throw.
using Interrupted = std::function<bool()>;

struct ScriptEnding {
  int status = 0;
  std::string last_words;  // The end of what it printed, on one line.

  // "ended with status 1: ImportError: ..."
  [[nodiscard]] std::string text() const;
};

// Runs scripts for one job: in the project's folder, with no shell, with ALLOT_JOB and ALLOT_BATCH
// set, and with their output appended to scripts.out beside the scheduler's log. A script
// dies with its caller, and so does whatever it has started.
struct Scripts {
  const config::Project& project;
  std::string app;
  std::string job;
  std::string batch;
  Interrupted interrupted;

  // Throws if there is no exit status: the script could not start, was killed, took
  // ten minutes, or was interrupted.
  [[nodiscard]] ScriptEnding run(std::string_view role, std::vector<std::string> arguments) const;
};

}  // namespace allot::project
