// Keeping the last jobs of a batch out of long buffers and away from slow hosts. Pure.
#pragma once

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// How many tasks of that length a processor gets through while its client reports and gets more.
[[nodiscard]] double rounds_to_refill(Seconds duration, const Settings& settings);

// `held` counts the host's tasks on the task's resource, and `wanted` is what is left of its
// request.
[[nodiscard]] Verdict check_pace(const Task& task, const Candidate& candidate, int held,
                                 const Demand& wanted, const Snapshot& snapshot);

// How soon the host should call again for the sake of some batch. 0 if that does not matter.
[[nodiscard]] Seconds call_interval(const Snapshot& snapshot, const Plan& plan);

}  // namespace allot::policy
