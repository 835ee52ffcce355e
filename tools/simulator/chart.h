#pragma once

#include <string>

#include "simulator/metrics.h"

namespace allot::simulator {

// "1.23%", or a count.
[[nodiscard]] std::string display(const Metric& metric);

// A pair of bars for each metric, each pair on a scale of its own.
[[nodiscard]] std::string draw_svg(const Metrics& allot, const Metrics& stock);

}  // namespace allot::simulator
