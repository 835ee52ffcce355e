#include "model/jobs/holder.h"

#include "model/settings.h"

namespace allot {

int Taker::strikes_for(const Holder& holder) const {
  if (holder.host != host && (user == UserId{} || holder.user != user)) return 0;
  if (holder.fate == Holder::Fate::standing) return most_strikes;
  const int strikes =
      holder.fate == Holder::Fate::silent ? strikes_for_silence : strikes_for_failure;
  return strikes < most_strikes && holder.ended < forgiven_before ? 0 : strikes;
}

// A backup is no second opinion, and in a lab all hosts have one account.
std::optional<Taker> Taker::for_single_copy() const {
  if (minds_single_copies) return *this;
  if (!minds_backups) return std::nullopt;
  Taker lenient = *this;
  lenient.user = {};
  lenient.strikes_for_silence = lenient.strikes_for_failure = 0;
  return lenient;
}

// Beside the stock daemons the stock options keep their meaning, and a result that may yet be
// reported bars its holder: the stock validator would count both of its results.
Taker taker_of(const JobRules& rules, UserId user, HostId host, bool trusted,
               const Settings& settings) {
  const bool by_account = settings.one_copy_per_user || rules.by_trust;
  const bool is_stock_rule =
      !settings.own_validator && (settings.one_copy_per_user || settings.one_copy_per_host);
  return {.user = by_account ? user : UserId{},
          .host = host,
          .strikes_for_silence = settings.own_validator ? 1 : Taker::most_strikes,
          .strikes_for_failure = is_stock_rule ? Taker::most_strikes : 1,
          .is_forgiven = trusted || !by_account};
}

}  // namespace allot
