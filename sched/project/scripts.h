// An app's own checker, validator and assimilator.
#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "config/project.h"

namespace allot::project {

// "bin/<app>_<role>" in the project's folder.
[[nodiscard]] fs::path script_path(const config::Project& project, std::string_view app,
                                   std::string_view role);

// Runs scripts for one job: in the project's folder, with no shell, with ALLOT_JOB and ALLOT_BATCH
// set, and with their output appended to scripts.out beside the scheduler's log.
struct Scripts {
  const config::Project& project;
  std::string app;
  std::string job;
  std::string batch;
  std::stop_token stop;

  // Returns the exit status. Throws if there is none: the script could not start, was killed, took
  // ten minutes, or was interrupted by `stop`.
  [[nodiscard]] int run(std::string_view role, std::vector<std::string> arguments) const;
};

}  // namespace allot::project
