// A submission as somebody types it, before its app and its files have been looked at.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/core/connection.h"
#include "project/sweeps/sweep.h"

namespace allot::project {

struct SubmitRequest {
  BatchSpec spec;  // Its jobs, shared inputs and templates are still to be filled in from the rest.
  Sweep sweep;
  std::vector<JobSpec> jobs;  // In place of the sweep's. One without arguments gets the sweep's.
  std::optional<std::string> command_line;
  std::vector<fs::path> inputs;
  fs::path input_template;  // These default to templates/<app>_in and _out, where those exist.
  fs::path output_template;
  bool has_output_limit = false;
  bool dry_run = false;
};

[[nodiscard]] BatchSpec spec_of(db::Connection& connection, const config::Project& project,
                                SubmitRequest request);

}  // namespace allot::project
