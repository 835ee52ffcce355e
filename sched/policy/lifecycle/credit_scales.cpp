#include "policy/lifecycle/credit_scales.h"

#include <algorithm>
#include <vector>

namespace allot::policy {
namespace {

constexpr double samples_for_a_scale = 100;
constexpr double assumed_gpu_efficiency = 0.1;

struct Side {
  int versions = 0;
  double samples = 0;
  double sum = 0;

  [[nodiscard]] double mean() const { return sum / samples; }
};

// The versions that the stock feeder would have loaded.
bool is_in_use(const AppVersion& version, const App& app) {
  return version.current ||
         (!version.deprecated && app.min_version > 0 && version.number >= app.min_version);
}

}  // namespace

std::optional<CreditScales> credit_scales(const App& app) {
  std::vector<const AppVersion*> measured;
  Side cpu;
  Side gpu;
  for (const AppVersion& version : app.versions) {
    if (!is_in_use(version, app) || version.pfc_samples < samples_for_a_scale ||
        version.pfc_mean <= 0)
      continue;
    measured.push_back(&version);
    if (version.pfc_samples == samples_for_a_scale) continue;
    Side& side = version.processor == Processor::cpu ? cpu : gpu;
    ++side.versions;
    side.samples += version.pfc_samples;
    side.sum += version.pfc_samples * version.pfc_mean;
  }
  if (gpu.versions == 0 && cpu.versions < 2) return std::nullopt;

  CreditScales scales;
  if (cpu.versions == 0) {
    scales.reference = gpu.mean() * assumed_gpu_efficiency;
  } else {
    scales.reference = gpu.versions == 0 ? cpu.mean() : std::min(cpu.mean(), gpu.mean());
  }
  for (const AppVersion* version : measured)
    scales.by_version[version->id] = scales.reference / version->pfc_mean;
  return scales;
}

}  // namespace allot::policy
