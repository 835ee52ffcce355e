#include "policy/estimates/estimate.h"

#include <algorithm>

namespace allot::policy {
namespace {

constexpr double unproven_bound_ratio = 20;

constexpr double standard_errors = 2;
constexpr double headroom_over_slowest = 2;

}  // namespace

double availability(const Uptime& uptime, Resource resource, bool needs_network) {
  double active = needs_network ? uptime.network_active : uptime.active;
  if (resource != cpu_resource) active = uptime.gpu_active;
  return std::clamp(uptime.on * active, 0.01, 1.0);
}

Task estimate_task(const SendableResult& job, const Candidate& candidate, const Uptime& uptime,
                   double dcf) {
  const Usage& usage = candidate.usage;
  const Speed& speed = candidate.speed;
  const bool needs_network = candidate.version != nullptr && candidate.version->needs_network;
  const double available = availability(uptime, usage.resource, needs_network);

  // An anonymous host divides by the speed that it declared, so what we know goes into the job.
  const double scale = candidate.version == nullptr ? usage.projected / speed.expected : 1;

  Task task{.job = job, .unscaled = job.estimate / speed.expected};
  task.duration = task.unscaled * dcf / available;
  const bool informed = speed.source >= SpeedSource::like_hosts;
  const Seconds likely = informed ? job.estimate / speed.likely / available : task.duration;
  // One long task sends a DCF soaring, and only more tasks bring it down. So once we have measured
  // the host ourselves, its DCF no longer says what it can finish.
  const Seconds presumed =
      speed.source == SpeedSource::reports ? task.unscaled / available : task.duration;
  task.cautious = std::max(presumed, likely) * (1 + (standard_errors * speed.error));
  task.alone =
      speed.source == SpeedSource::reports ? std::min(task.duration, likely) : task.duration;
  task.estimate = job.estimate * scale;
  task.bound = job.bound * scale;
  task.memory = usage.memory.value > 0 ? usage.memory : job.memory;
  return task;
}

Fpops safe_bound(const Task& task, const Candidate& candidate, const Snapshot& snapshot) {
  if (!snapshot.settings.extend_time_limits) return task.bound;
  int alike = 0;
  int unlike = 0;
  double slowest = 0;
  for (const Sample& sample : snapshot.samples(candidate.key())) {
    if (!sample.is_timed()) continue;
    const bool like_size = sample.is_like_in_size(task.job.estimate);
    if (sample.state != Sample::State::killed) ++(like_size ? alike : unlike);
    if (like_size) slowest = std::max(slowest, sample.seconds_per_flop());
  }
  // Jobs of another size may be the same jobs, before the admin corrected their estimates.
  const bool proven =
      unlike > 0 ? alike >= results_that_prove
                 : alike > 0 || snapshot.host_version(candidate.key()).seconds_per_flop.count > 0;
  // However fast the host has seemed, a job may still take as long as its benchmark suggests. An
  // anonymous host has no benchmark but its own word.
  if (candidate.speed.source >= SpeedSource::like_hosts &&
      (candidate.version != nullptr || alike + unlike > 0)) {
    const double allowed = task.job.bound / task.job.estimate / headroom_over_slowest;
    slowest = std::max(slowest, std::min(1.0, allowed) / candidate.speed.nominal.value);
  }
  const Fpops floor =
      task.estimate * (headroom_over_slowest * slowest * candidate.speed.expected.value);
  return std::max(task.bound * (proven ? 1 : unproven_bound_ratio), floor);
}

}  // namespace allot::policy
