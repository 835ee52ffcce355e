#pragma once

#include <chrono>
#include <map>
#include <span>
#include <string_view>

#include "model/units.h"
#include "web/pages/page_frame.h"

namespace allot::web {

// The steps that a chart shows. The last one is still running.
struct TimeAxis {
  TimePoint start;
  std::chrono::seconds step;
  int steps = 0;

  [[nodiscard]] TimePoint at(int index) const { return start + (step * index); }
};

struct Series {
  std::string_view name;
  std::string_view colour;             // A class of the style sheet.
  std::map<TimePoint, double> values;  // By the start of the step.
};

// Counts are bars, each series narrower and before the last, and levels are lines. Both stretch to
// any width.
[[nodiscard]] Json bar_chart(const TimeAxis& axis, std::span<const Series> series);
[[nodiscard]] Json line_chart(const TimeAxis& axis, std::span<const Series> series,
                              double least_top = 0);

}  // namespace allot::web
