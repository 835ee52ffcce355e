#pragma once

#include "model/plan.h"
#include "policy/dispatch/supply.h"
#include "policy/random.h"
#include "policy/snapshot.h"

namespace allot::policy {

// The resources for which the client should stop asking.
[[nodiscard]] std::vector<Resource> resources_without_apps(const Snapshot& snapshot);

// Decides what the host gets. Pure: the same arguments give the same plan. Reports must have been
// taken first, because they change the quotas and free the host's limits.
//
// If a fill lists searches, jobs that are not in `supply` could make a better plan.
[[nodiscard]] Plan decide(const Snapshot& snapshot, const Supply& supply, Rng rng);

}  // namespace allot::policy
