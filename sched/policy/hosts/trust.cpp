#include "policy/hosts/trust.h"

#include <algorithm>

#include "policy/versions/names.h"

namespace allot::policy {
namespace {

constexpr int valid_in_a_row = 10;
constexpr double turnarounds_needed = 10;
constexpr double allowance_for_rare_systems = 1.8;

bool is_common_system(const Host& host) {
  return mentions(host.os_name, "Windows") || mentions(host.os_name, "Linux") ||
         (mentions(host.os_name, "Darwin") && !mentions(host.cpu_vendor, "Power Macintosh"));
}

}  // namespace

bool is_reliable(const HostAppVersion& host_version, const Snapshot& snapshot) {
  const Settings& settings = snapshot.settings;
  const Seconds longest =
      settings.reliability.longest_turnaround *
      (is_common_system(snapshot.request.host) ? 1 : allowance_for_rare_systems);
  const bool slow = longest > Seconds{} && host_version.turnaround.count > turnarounds_needed &&
                    Seconds{host_version.turnaround.mean} > longest;
  return !slow && host_version.consecutive_valid >= valid_in_a_row &&
         host_version.daily_quota >= settings.daily_quota;
}

bool is_trusted(const HostAppVersion& host_version, Rng& rng) {
  return host_version.consecutive_valid >= valid_in_a_row &&
         !happens(1.0 / host_version.consecutive_valid, rng);
}

int copies_if_run_by(const SendableResult& job, const Candidate& candidate,
                     const Snapshot& snapshot) {
  if (job.copies != 1 || candidate.trusted || (job.rules.by_trust && snapshot.trusted)) return 0;
  if (const int copies = candidate.app->untrusted_copies; copies > 1) return copies;
  return job.rules.by_trust ? 2 : 0;
}

Seconds hurried_delay(const Task& task, const Settings& settings) {
  const Seconds full = task.job.delay_bound;
  const double scale = settings.reliability.deadline_scale;
  if (!task.job.needs_reliable_host || scale <= 0.01) return full;
  const Seconds reduced = full * scale;
  const Seconds comfortable = task.duration * 2;
  return comfortable > reduced && comfortable < std::min(full, reduced * 2) ? comfortable : reduced;
}

}  // namespace allot::policy
