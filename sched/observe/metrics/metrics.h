// The labels of the counters, and sums over them.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "db/reports/counters.h"

namespace allot::observe {

// The upper bounds of the histograms' buckets. One more takes the rest.
inline constexpr std::array latency_bounds{0.005, 0.01, 0.025, 0.05, 0.1,
                                           0.25,  0.5,  1.0,   2.5,  10.0};
inline constexpr std::array ratio_bounds{0.1, 0.5, 0.8, 1.25, 2.0, 10.0};

// The label of the bucket that holds `value`: "0.25", or "+Inf".
[[nodiscard]] std::string histogram_label(double value, std::span<const double> bounds);

// All the versions of the anonymous platform are tallied as this one.
inline constexpr VersionId any_anonymous_version{-1};

// The sum of the counters that match `filter` in each member that it sets.
[[nodiscard]] double sum_of(const db::Counters& counters, const db::CounterKey& filter);

}  // namespace allot::observe
