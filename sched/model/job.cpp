#include "model/job.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace allot {
namespace {

// Memory decides most refusals, so its bands are the narrowest.
constexpr double memory_ratio = 2;
constexpr double disk_ratio = 4;
constexpr double estimate_ratio = 4;
constexpr double delay_ratio = 2;

// Band n holds the values from ratio^n up to ratio^(n+1); everything below 1 is band -1.
int band(double value, double ratio) {
  return value < 1 ? -1 : std::ilogb(value) / std::ilogb(ratio);
}

double band_floor(double value, double ratio) {
  return value < 1 ? 0 : std::pow(ratio, band(value, ratio));
}

}  // namespace

// Kinds are stored. Changing this function is safe all the same: misfiled jobs are filed again.
Kind kind_of(const Job& job) {
  const std::array<std::int64_t, 8> traits{number(job.app),
                                           number(job.homogeneous_version),
                                           job.pinned_number,
                                           band(job.memory.value, memory_ratio),
                                           band(job.disk.value, disk_ratio),
                                           band(job.bandwidth, disk_ratio),
                                           band(job.estimate.value, estimate_ratio),
                                           band(job.delay_bound.count(), delay_ratio)};
  std::uint64_t hash = 0;
  for (const std::int64_t trait : traits) {
    hash = (hash + static_cast<std::uint64_t>(trait) + 1) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29U;
  }
  return static_cast<Kind>(hash >> 1U);
}

Job easiest_like(const Job& job) {
  Job easiest = job;
  easiest.memory = {band_floor(job.memory.value, memory_ratio)};
  easiest.disk = {band_floor(job.disk.value, disk_ratio)};
  easiest.bandwidth = band_floor(job.bandwidth, disk_ratio);
  easiest.estimate = {band_floor(job.estimate.value, estimate_ratio)};
  easiest.delay_bound = Seconds{band_floor(job.delay_bound.count(), delay_ratio) * delay_ratio};
  return easiest;
}

Job easier_of(Job a, const Job& b) {
  a.memory = std::min(a.memory, b.memory);
  a.disk = std::min(a.disk, b.disk);
  a.bandwidth = std::min(a.bandwidth, b.bandwidth);
  a.estimate = std::min(a.estimate, b.estimate);
  a.delay_bound = std::max(a.delay_bound, b.delay_bound);
  return a;
}

bool goes_before(const Job& a, const Job& b) {
  return std::tie(b.priority, a.result) < std::tie(a.priority, b.result);
}

}  // namespace allot
