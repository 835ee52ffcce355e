// What a poll does to the tasks that a dedicated host already has.
#pragma once

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Brings the node up to the request, whose reports must have been taken: ends claims, counts time,
// aborts what has overrun, and gives idle CPUs back to suspended tasks.
[[nodiscard]] NodePlan follow_poll(const Node& node, const Snapshot& snapshot);

// Sets the deadlines that make the client run just the tasks that are not suspended. A reply has no
// "suspend", but a client runs tasks that are at risk of their deadline before all others.
[[nodiscard]] std::vector<SteeringDeadline> steer(const Snapshot& snapshot,
                                                  std::vector<Task>& tasks, NodePlan& plan);

// The true deadlines that a host which is no longer dedicated has yet to be told.
[[nodiscard]] std::vector<SteeringDeadline> unsteer(const Snapshot& snapshot);

}  // namespace allot::policy
