#include "observe/metrics/metrics.h"

#include <algorithm>

#include <fmt/format.h>

namespace allot::observe {

std::string bucket_of(double value, std::span<const double> bounds) {
  const auto bound = std::ranges::lower_bound(bounds, value);
  return bound == bounds.end() ? "+Inf" : fmt::format("{}", *bound);
}

double sum_of(const db::Tallies& tallies, const db::TallyKey& filter) {
  double sum = 0;
  for (auto next = tallies.lower_bound({filter.measure});
       next != tallies.end() && next->first.measure == filter.measure; ++next) {
    const db::TallyKey& key = next->first;
    if ((filter.label.empty() || key.label == filter.label) &&
        (filter.app == AppId{} || key.app == filter.app) &&
        (filter.version == VersionId{} || key.version == filter.version)) {
      sum += next->second;
    }
  }
  return sum;
}

}  // namespace allot::observe
