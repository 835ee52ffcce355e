#pragma once

#include <string>

#include "simulator/batches/batch_record.h"
#include "simulator/metrics.h"

namespace allot::simulator {

// "1.23%", or a count.
[[nodiscard]] std::string display(const Metric& metric);

// A pair of bars for each metric, each pair on a scale of its own.
[[nodiscard]] std::string draw_svg(const Metrics& allot, const Metrics& stock);

// The jobs that are done, over the time since the first batch was submitted.
[[nodiscard]] std::string draw_progress(const BatchRecord& allot, const BatchRecord& stock);

}  // namespace allot::simulator
