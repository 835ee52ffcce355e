#pragma once

#include <cstdint>

#include "simulator/batches/batch_record.h"
#include "simulator/metrics.h"
#include "simulator/scenario.h"
#include "simulator/server.h"

namespace allot::simulator {

struct Run {
  World world;
  Metrics metrics;
  BatchRecord batches;
};

// The same scenario and seed give the same fleet under either rules, and the same result each time.
[[nodiscard]] Run simulate(const Scenario& scenario, Rules rules, std::uint64_t seed,
                           const Observer& observer = {});

}  // namespace allot::simulator
