#pragma once

#include "model/plan.h"
#include "policy/dispatch/planner.h"
#include "policy/dispatch/supply.h"

namespace allot::policy {

// Sends jobs, in the project's order, until the request for `resource` is met or nothing more
// fits. Without its last task the fill would fall short.
[[nodiscard]] Fill fill(Planner& planner, const Supply& supply, Resource resource);

// Sends one job of each non-CPU-intensive app of which the host has none.
[[nodiscard]] Fill fill_unasked(Planner& planner, const Supply& supply, Resource resource);

}  // namespace allot::policy
