#pragma once

#include <span>

#include "benchmark/load.h"

namespace allot::benchmark {

// Calls a second.
struct FloodRates {
  double offered = 0;
  double served = 0;
};

// Calls at the load's rate for some seconds, however many calls are waiting, over connections that
// are kept. A computer that is turned away ignores the delay. The rate is not reached if every
// computer is waiting.
[[nodiscard]] FloodRates flood(const Server& server, std::span<fleet::Computer> computers,
                               const Load& load);

}  // namespace allot::benchmark
