#include "policy/dispatch/holders.h"

namespace allot::policy {

bool has_holder_rules(const Job& job, const Settings& settings) {
  return job.copies > 1 || settings.one_copy_per_user || settings.one_copy_per_host;
}

Taker taker_for(const Job& job, const Situation& situation) {
  const Settings& settings = situation.settings;
  Taker taker = taker_of(job.rules, situation.user, situation.host.id, situation.trusted, settings);
  if (taker.is_forgiven) taker.forgiven_before = later(situation.now, -settings.time_for_others);
  return taker;
}

bool has_had_its_turn(const Job& job, const Claims& claims, const Situation& situation) {
  if (!has_holder_rules(job, situation.settings)) return false;
  const Taker taker = taker_for(job, situation);
  const auto [first, last] = claims.holders.equal_range(job.workunit);
  int strikes = 0;
  for (auto holder = first; holder != last; ++holder) strikes += taker.strikes_for(holder->second);
  return strikes >= Taker::most_strikes;
}

}  // namespace allot::policy
