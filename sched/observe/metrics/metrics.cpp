#include "observe/metrics/metrics.h"

#include <algorithm>

#include <fmt/format.h>

namespace allot::observe {

std::string histogram_label(double value, std::span<const double> bounds) {
  const auto bound = std::ranges::lower_bound(bounds, value);
  return bound == bounds.end() ? "+Inf" : fmt::format("{}", *bound);
}

double sum_of(const db::Counters& counters, const db::CounterKey& filter) {
  double sum = 0;
  for (auto next = counters.lower_bound({filter.metric});
       next != counters.end() && next->first.metric == filter.metric; ++next) {
    const db::CounterKey& key = next->first;
    if ((filter.label.empty() || key.label == filter.label) &&
        (filter.app == AppId{} || key.app == filter.app) &&
        (filter.version == VersionId{} || key.version == filter.version)) {
      sum += next->second;
    }
  }
  return sum;
}

}  // namespace allot::observe
