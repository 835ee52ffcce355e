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

void roll_day(Situation& situation) {
  const HostRecord& host = situation.host;
  const bool new_day = day_of(host.last_contact, host.id) != day_of(situation.now, host.id);
  for (auto& [key, standing] : situation.standings) {
    if (standing.daily_quota <= 0) standing.daily_quota = situation.settings.daily_quota;
    if (new_day) standing.sent_today = 0;
  }
}

Standing& standing_for(Standings& standings, VersionId key, const Settings& settings) {
  return standings.try_emplace(key, Standing{.daily_quota = settings.daily_quota}).first->second;
}

void adjust_quota(Standing& standing, const Ending& ending, const Settings& settings) {
  const int full = settings.daily_quota;
  int& quota = standing.daily_quota;
  if (ending.outcome == Outcome::success) {
    if (quota < full) quota += std::min(quota, full - quota);
  } else if (ending.exit_status != exit_status::aborted_by_project) {
    if (full > 0) quota = std::max(1, std::min(quota, full) - 1);
    standing.consecutive_valid = 0;
  }
}

std::optional<double> daily_limit(const Standing& standing, Resource resource,
                                  const Situation& situation) {
  const Settings& settings = situation.settings;
  if (settings.daily_quota <= 0) return std::nullopt;
  const double quota = standing.daily_quota > 0 ? standing.daily_quota : settings.daily_quota;
  if (quota == 1) return 1;
  const Gpu* gpu = gpu_of(situation.request.host, resource);
  if (gpu == nullptr) return quota * situation.request.host.cpus;
  return quota * gpu->count * std::max(1, settings.gpu_multiplier);
}

bool is_failing(const Standing& standing, const Settings& settings) {
  return standing.daily_quota == 1 && settings.daily_quota != 1 && standing.pfc_samples == 0 &&
         standing.consecutive_valid == 0;
}

}  // namespace allot::policy
