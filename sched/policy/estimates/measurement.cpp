#include "policy/estimates/measurement.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>
#include <vector>

namespace allot::policy {
namespace {

constexpr std::size_t slow_run = 3;
constexpr double least_slow_down = 0.3;
constexpr double slow_down_in_spreads = 1.5;
constexpr double most_times_the_mean = 10;  // A laptop that slept through a task.
constexpr double assumed_spread = 0.1;      // Counts as one sample's worth.

class Moments {
 public:
  void add(double value, double weight = 1, double spread = 0) {
    weight_ += weight;
    sum_ += weight * value;
    squares_ += weight * value * value * (1 + (spread * spread));
  }

  [[nodiscard]] double weight() const { return weight_; }
  [[nodiscard]] double mean() const { return sum_ / weight_; }
  [[nodiscard]] double spread() const {
    const double observed = std::max(0.0, (squares_ / (mean() * mean())) - weight_);
    return std::sqrt((observed + (assumed_spread * assumed_spread)) / weight_);
  }

 private:
  double weight_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

bool starts_slow_down(std::span<const double> coming, const Moments& so_far) {
  if (so_far.weight() == 0 || coming.size() < slow_run) return false;
  const double margin = std::max(least_slow_down, slow_down_in_spreads * so_far.spread());
  return std::ranges::min(coming.first(slow_run)) > so_far.mean() * (1 + margin);
}

}  // namespace

Measurement measure(std::span<const Sample> samples, Measurement earlier) {
  std::vector<double> times;
  for (const Sample& sample : samples) {
    if (sample.is_timed()) times.push_back(sample.seconds_per_flop());
  }
  Moments moments;
  const double room = static_cast<double>(Runtime::window) - static_cast<double>(times.size());
  moments.add(earlier.seconds_per_flop, std::min(earlier.samples, room), earlier.spread);

  for (std::size_t i = 0; i < times.size(); ++i) {
    if (starts_slow_down(std::span(times).subspan(i), moments)) moments = {};
    const bool established = moments.weight() >= slow_run;
    moments.add(established ? std::min(times[i], moments.mean() * most_times_the_mean) : times[i]);
  }
  if (moments.weight() == 0) return {};
  return {moments.mean(), moments.weight(), moments.spread()};
}

int failure_streak(std::span<const Sample> samples) {
  using enum Sample::State;
  int streak = 0;
  bool unjudged_success = false;
  for (const Sample& sample : std::views::reverse(samples)) {
    if (sample.state == valid || sample.state == outlier) break;
    if (sample.state == suspect) continue;
    if (sample.state == pending) {
      unjudged_success = true;
      continue;
    }
    // A success ends a run of errors. It ends a run of invalid results only once it is found valid.
    if (std::exchange(unjudged_success, false) && sample.state != invalid) break;
    ++streak;
  }
  return streak;
}

}  // namespace allot::policy
