// Running failed and cancelled jobs again.
//
// Each gets a new workunit under its old name, with no pin to a version and no results counted
// against it. So neither our life cycle nor the stock daemons need to know of retries, and a step
// that still has the old workunit in hand finds it gone.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/project.h"
#include "db/batches/batches.h"
#include "project/jobs/figures.h"

namespace allot::project {

struct NewLimits {
  Figures figures;
  std::optional<double> output_limit;

  friend bool operator==(const NewLimits&, const NewLimits&) = default;
};

struct Retried {
  std::size_t retried = 0;
  std::size_t changed = 0;           // Jobs that were still waiting, and have the new limits now.
  std::size_t under_way = 0;         // Those that keep the old ones.
  std::vector<std::string> resumed;  // The names of batches that were paused.
  std::vector<std::string> refused;  // Each a job's name, and why it cannot run again.
};

// New limits also go to the jobs that no host has in hand. It commits some jobs at a time, and may
// simply be repeated after an interruption.
Retried retry(db::Connection& connection, const config::Project& project,
              const std::vector<db::Batch>& batches, const std::vector<WorkunitId>& jobs,
              const NewLimits& limits);

}  // namespace allot::project
