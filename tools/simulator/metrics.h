#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/units.h"

namespace allot::simulator {

// What the fleet's clients add up as they go. Times are of one instance.
struct Totals {
  int ended = 0;  // Tasks that were returned, or whose deadline passed.
  int late = 0;
  int killed = 0;
  int abandoned = 0;  // On hosts that vanished. These count as neither ended nor late.
  int requests = 0;

  Seconds available{};
  Seconds idle{};
  Seconds urgent{};
  Seconds computed{};   // For this project.
  Seconds regretted{};  // The part of it that the fastest version would have saved.
  Seconds useful{};     // What the results returned in time would have taken with that version.

  Seconds sent{};
  Seconds oversent{};  // True run time beyond the request, not counting a reply's last task.
  std::vector<double> estimate_errors;
  std::unordered_map<ResultId, Seconds> by_result;  // The computing of tasks that are in batches.
};

struct Metric {
  enum class Form : std::uint8_t { share, count, ratio };

  std::string_view key;
  std::string_view label;
  double value = 0;
  Form form = Form::share;
  bool lower_is_better = true;
};

using Metrics = std::vector<Metric>;

}  // namespace allot::simulator
