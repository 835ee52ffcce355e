#pragma once

#include "model/plan_class.h"
#include "model/refusal.h"
#include "policy/random.h"
#include "policy/snapshot.h"

namespace allot::policy {

// The first requirement that the host does not meet. `card` is the GPU that the class selects,
// and null for a CPU class.
[[nodiscard]] Verdict check_requirements(const PlanClass& plan_class, const Snapshot& snapshot,
                                         const Gpu* card, Rng& rng);

[[nodiscard]] bool has_vm_acceleration(const Host& host);

}  // namespace allot::policy
