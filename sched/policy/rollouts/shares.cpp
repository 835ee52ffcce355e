#include "policy/rollouts/shares.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace allot::policy {

// Steps of the golden section leave no large gap, however few of them are taken. The start is a
// step of another irrational number for each app and version.
double place_in_rollout(HostId host, AppId app, int version_number) {
  const auto steps = [](std::int64_t count, std::uint64_t size) {
    return static_cast<std::uint64_t>(count) * size;
  };
  const std::uint64_t turn = steps(number(host), 0x9E3779B97F4A7C15U) +
                             steps(number(app), 0xBB67AE8584CAA73BU) +
                             steps(version_number, 0x6A09E667F3BCC909U);
  return Rollout::whole * std::ldexp(static_cast<double>(turn >> 32U), -32);
}

bool is_in_share(HostId host, const AppVersion& version) {
  return place_in_rollout(host, version.app, version.number) < version.rollout.share_in_force();
}

bool is_replaced(const AppVersion& version, const App& app, HostId host, bool allow_beta) {
  if (version.newest || !version.current) return !version.newest;
  return std::ranges::any_of(app.versions, [&](const AppVersion& other) {
    return other.current && other.number > version.number && other.is_in_series_of(version) &&
           (allow_beta || !other.beta) && is_in_share(host, other);
  });
}

const AppVersion* predecessor_of(const AppVersion& version, const App& app) {
  const auto rank = [](const AppVersion& one) {
    return std::tuple(!one.rollout.is_halted(), !one.deprecated, one.number);
  };
  const AppVersion* best = nullptr;
  for (const AppVersion& other : app.versions) {
    if (other.number < version.number && other.is_in_series_of(version) &&
        (best == nullptr || rank(other) > rank(*best))) {
      best = &other;
    }
  }
  return best;
}

}  // namespace allot::policy
