#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "chaos/checker.h"
#include "chaos/rig.h"

namespace allot::chaos {

struct Trial {
  Layout layout;
  std::uint64_t seed = 1;
  int requests = 20'000;  // At least this many are served,
  int faults = 20;        // among this many faults, which are spread evenly over them.
  int jobs = 0;           // 0 is one for every ten requests.
  int deadline = 20;      // The seconds that a task is given.
  int timeout = 120;      // The seconds to wait, at the end, for one more job to end.
  int growth_mb = 16;     // That a server may gain from the first third to the last.
  fs::path logs;          // If set, the servers' logs are copied here.
};

struct Outcome {
  std::vector<std::pair<std::string, std::int64_t>> figures;
  Violations violations;
};

// Tells its progress on standard error. Throws if the trial itself breaks down, or a server
// crashes.
[[nodiscard]] Outcome hold(const Trial& trial);

}  // namespace allot::chaos
