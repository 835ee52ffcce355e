#include "policy/estimate.h"

#include <algorithm>

namespace allot::policy {
namespace {

constexpr double host_samples_needed = 10;
constexpr double version_samples_needed = 100;
constexpr double most_times_projected = 250;
constexpr double gpu_to_cpu_ratio = 10;  // A cautious guess, for a card that nobody has measured.
constexpr Flops slowest{1e3};

bool is_measured(const Standing& standing) {
  return standing.time_samples > host_samples_needed && standing.time_mean > 0;
}

// The stock switch never reached the anonymous platform, which has no other way to be corrected.
bool uses_statistics(const Situation& situation) {
  return !situation.settings.ignore_statistics || situation.request.anonymous();
}

Speed known(Flops speed, SpeedSource source) {
  speed = std::max(speed, slowest);
  return {speed, speed, source};
}

}  // namespace

Speed project_speed(const Candidate& candidate, const Situation& situation) {
  const Usage& usage = candidate.usage;
  const auto record = situation.standings.find(candidate.key());
  if (uses_statistics(situation) && record != situation.standings.end() &&
      is_measured(record->second)) {
    const Standing& standing = record->second;
    const bool from_peak = situation.settings.speed_from_peak_statistics && standing.pfc_mean > 0 &&
                           candidate.version != nullptr;
    const Flops speed = from_peak ? usage.peak / standing.pfc_mean : Flops{1 / standing.time_mean};
    return known(std::min(speed, usage.projected * most_times_projected),
                 SpeedSource::host_statistics);
  }
  if (candidate.version == nullptr) return known(usage.projected, SpeedSource::declared);

  const AppVersion& version = *candidate.version;
  if (uses_statistics(situation) && version.pfc_samples > version_samples_needed &&
      version.pfc_mean > 0) {
    return known(usage.peak / version.pfc_mean, SpeedSource::version_statistics);
  }
  const double cpu_equivalents = usage.cpus.value + (gpu_to_cpu_ratio * usage.gpus.value);
  return {situation.request.host.cpu_speed * cpu_equivalents, usage.projected,
          SpeedSource::benchmark};
}

bool turns_off_dcf(const Situation& situation) {
  return situation.request.client_version >= client_version(7, 0, 28) &&
         uses_statistics(situation) &&
         std::ranges::any_of(situation.standings,
                             [](const auto& record) { return is_measured(record.second); });
}

double availability(const Uptime& uptime, Resource resource, bool needs_network) {
  double active = needs_network ? uptime.network_active : uptime.active;
  if (resource != cpu_resource) active = uptime.gpu_active;
  return std::clamp(uptime.on * active, 0.01, 1.0);
}

Task estimate_task(const Job& job, const Candidate& candidate, const Uptime& uptime, double dcf) {
  const Usage& usage = candidate.usage;
  const bool needs_network = candidate.version != nullptr && candidate.version->needs_network;

  // An anonymous host divides by the speed that it declared, so what we know goes into the job.
  const double scale =
      candidate.declared != nullptr ? usage.projected / candidate.speed.expected : 1;

  Task task{.job = job, .unscaled = job.estimate / candidate.speed.expected};
  task.duration = task.unscaled * dcf / availability(uptime, usage.resource, needs_network);
  task.estimate = job.estimate * scale;
  task.bound = job.bound * scale;
  task.memory = usage.memory.value > 0 ? usage.memory : job.memory;
  return task;
}

}  // namespace allot::policy
