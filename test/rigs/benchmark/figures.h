// What the benchmark measured, and how it is printed.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace allot::benchmark {

using Figures = std::vector<std::pair<std::string, double>>;

// Of each figure by itself. All the runs have the same figures, in the same order.
[[nodiscard]] Figures median_of(std::span<const Figures> runs);

// `rival` is empty or has the same figures as `own`.
[[nodiscard]] std::string as_table(const Figures& own, const Figures& rival);
[[nodiscard]] std::string as_json(const Figures& own, const Figures& rival);

}  // namespace allot::benchmark
