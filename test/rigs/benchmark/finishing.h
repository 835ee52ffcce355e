// From a report to a kept answer.
#pragma once

#include "benchmark/figures.h"
#include "benchmark/server.h"
#include "benchmark/testbed.h"

namespace allot::benchmark {

// The computers take, upload and report every job while the life cycle is stopped. It is then timed
// until each answer is in the results folder, and again until the uploads have been deleted.
[[nodiscard]] Figures measure_life_cycle(Setup setup, const Contender& contender);

}  // namespace allot::benchmark
