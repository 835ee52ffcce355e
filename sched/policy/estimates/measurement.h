// What a host's own results say about its speed with one version.
#pragma once

#include <span>

#include "model/runtime.h"

namespace allot::policy {

struct Measurement {
  double seconds_per_flop = 0;
  double samples = 0;  // How many stand behind the figure. 0 if there is none.
  double spread = 0;   // The standard deviation of one task's time, as a share of the mean.
};

// The mean of the samples since the last slow-down. Three slow tasks in a row are believed at once.
// Fast ones only enter the mean, so a speed-up takes as long as the window. `earlier` stands in for
// the results before the window.
[[nodiscard]] Measurement measure(std::span<const Sample> samples, Measurement earlier);

inline constexpr int failures_that_throttle = 5;

// How many of the latest results in a row were errors or invalid.
[[nodiscard]] int failure_streak(std::span<const Sample> samples);

}  // namespace allot::policy
