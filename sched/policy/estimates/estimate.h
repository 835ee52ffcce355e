// How long a task will take, worked out exactly as the client will work it out from our reply.
#pragma once

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// The share of wall-clock time in which the host computes on a resource, from 0.01 to 1.
[[nodiscard]] double availability(const Uptime& uptime, Resource resource, bool needs_network);

// The job's figures and durations as a task of this version. `dcf` is 1 once it is turned off.
[[nodiscard]] Task estimate_task(const SendableResult& job, const Candidate& candidate,
                                 const Uptime& uptime, double dcf);

// The client kills a task after bound / flops seconds. This is the bound to send, so that a speed
// that we have overrated kills no healthy task.
[[nodiscard]] Fpops safe_bound(const Task& task, const Candidate& candidate,
                               const Snapshot& snapshot);

}  // namespace allot::policy
