#include "policy/dispatch/holders.h"

namespace allot::policy {

bool has_holder_rules(const SendableResult& job, const Settings& settings) {
  return job.copies > 1 || settings.one_copy_per_user || settings.one_copy_per_host;
}

Taker taker_for(const SendableResult& job, const Snapshot& snapshot) {
  const Settings& settings = snapshot.settings;
  Taker taker = taker_of(job.rules, snapshot.user, snapshot.host.id, snapshot.trusted, settings);
  if (taker.is_forgiven) taker.forgiven_before = later(snapshot.now, -settings.time_for_others);
  return taker;
}

bool has_had_its_turn(const SendableResult& job, const Claims& claims, const Snapshot& snapshot) {
  if (!has_holder_rules(job, snapshot.settings)) return false;
  const Taker taker = taker_for(job, snapshot);
  const auto [first, last] = claims.holders.equal_range(job.workunit);
  int strikes = 0;
  for (auto holder = first; holder != last; ++holder) strikes += taker.strikes_for(holder->second);
  return strikes >= Taker::most_strikes;
}

}  // namespace allot::policy
