// What a job costs from its submission to its kept answer.
#pragma once

#include <vector>

#include "benchmark/contest.h"

namespace allot::benchmark {

// The medians of Allot's runs and, if `stock` names a built tree of BOINC's source, of the stock
// programs'. The two take turns, and each run has a new project.
[[nodiscard]] std::vector<Figures> measure_whole_jobs(const Contest& contest,
                                                      const fs::path& stock);

}  // namespace allot::benchmark
