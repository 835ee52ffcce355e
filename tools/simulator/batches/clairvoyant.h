// The yardstick for batches.
#pragma once

#include "simulator/world.h"

namespace allot::simulator {

// How long each batch takes if every copy, in the order of submission, goes to the CPU that will
// finish it first. This knows each job's size and each host's future. It needs no calls, and has
// the whole of a shared host. The copies of one job go to different hosts.
[[nodiscard]] std::vector<Seconds> clairvoyant_times(const Scenario& scenario, const World& world);

}  // namespace allot::simulator
