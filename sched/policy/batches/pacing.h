// Keeping the last jobs of a batch out of long buffers and away from slow hosts. Pure.
#pragma once

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// `held` counts the host's tasks on the task's resource, and `wanted` is what is left of its
// request.
[[nodiscard]] Verdict check_pace(const Task& task, const Candidate& candidate, int held,
                                 const Demand& wanted, const Snapshot& snapshot);

// How soon the host should call again for the sake of some batch. 0 if that does not matter.
[[nodiscard]] Seconds call_interval(const Snapshot& snapshot, const Plan& plan);

}  // namespace allot::policy
