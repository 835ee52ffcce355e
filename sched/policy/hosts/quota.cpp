#include "policy/hosts/quota.h"

#include <algorithm>

namespace allot::policy {
namespace {

// Each host's day starts at its own hour, so that spent quotas do not all return at midnight.
std::int64_t day_of(TimePoint time, HostId host) {
  constexpr std::int64_t day = 86400;
  constexpr std::int64_t golden_section = 53'399;  // Sends neighbouring ids far apart.
  return (number(time) + (number(host) * golden_section % day)) / day;
}

}  // namespace

void roll_day(Snapshot& snapshot) {
  const HostRecord& host = snapshot.host;
  const bool new_day = day_of(host.last_contact, host.id) != day_of(snapshot.now, host.id);
  for (auto& [key, host_version] : snapshot.host_versions) {
    if (host_version.daily_quota <= 0) host_version.daily_quota = snapshot.settings.daily_quota;
    if (new_day) host_version.sent_today = 0;
  }
}

HostAppVersion& standing_for(HostAppVersions& host_versions, VersionId key,
                             const Settings& settings) {
  return host_versions.try_emplace(key, HostAppVersion{.daily_quota = settings.daily_quota})
      .first->second;
}

void adjust_quota(HostAppVersion& host_version, const Ending& ending, const Settings& settings) {
  const int full = settings.daily_quota;
  int& quota = host_version.daily_quota;
  if (ending.outcome == Outcome::success) {
    if (quota < full) quota += std::min(quota, full - quota);
  } else if (!ending.has_program_failure() &&
             ending.exit_status != exit_status::aborted_by_project) {
    note_error(host_version, full);
  }
}

void note_error(HostAppVersion& host_version, int full_quota) {
  int& quota = host_version.daily_quota;
  if (full_quota > 0)
    quota = std::max(1, (quota > 0 ? std::min(quota, full_quota) : full_quota) - 1);
  host_version.consecutive_valid = 0;
}

std::optional<double> daily_limit(const HostAppVersion& host_version, Resource resource,
                                  const Snapshot& snapshot) {
  const Settings& settings = snapshot.settings;
  if (settings.daily_quota <= 0) return std::nullopt;
  const double quota =
      host_version.daily_quota > 0 ? host_version.daily_quota : settings.daily_quota;
  if (quota == 1) return 1;
  const Gpu* gpu = gpu_of(snapshot.request.host, resource);
  if (gpu == nullptr) return quota * snapshot.request.host.cpus;
  return quota * gpu->count * std::max(1, settings.gpu_multiplier);
}

bool is_failing(const HostAppVersion& host_version, const Settings& settings) {
  return host_version.daily_quota == 1 && settings.daily_quota != 1 &&
         host_version.pfc.count == 0 && host_version.consecutive_valid == 0;
}

}  // namespace allot::policy
