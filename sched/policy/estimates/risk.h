// How much work may rest on an estimate that the host has not yet confirmed.
#pragma once

#include "model/plan.h"

namespace allot::policy {

// Of tasks that start together the short ones come back first, so a host with many instances needs
// more than the usual number of results.
[[nodiscard]] bool is_proven(const Candidate& candidate, int instances);

// The tasks like `task` that a host with that many instances may have in progress. At least two
// for each instance, and no more than that if a proven version could run them instead.
[[nodiscard]] double tasks_to_risk(const Task& task, const Candidate& candidate, int instances,
                                   bool has_alternative);

}  // namespace allot::policy
