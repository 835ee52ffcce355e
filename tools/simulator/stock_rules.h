// The stock scheduler's rules, as far as the simulator's projects and hosts call for them. They
// are here as a baseline, and are no part of the server.
#pragma once

#include <span>

#include "model/plan.h"
#include "policy/random.h"
#include "policy/snapshot.h"

namespace allot::simulator {

// `jobs` are in sending order. Unlike a real feeder, they never run out or hide one another.
[[nodiscard]] Plan decide_as_stock(const policy::Snapshot& snapshot,
                                   std::span<const SendableResult> jobs, policy::Rng rng);

}  // namespace allot::simulator
