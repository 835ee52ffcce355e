#include "project/jobs/quorum_outlook.h"

#include <algorithm>
#include <map>
#include <set>

#include "db/allot/trust.h"
#include "db/stock/life_cycle.h"
#include "db/stock/results.h"
#include "policy/lifecycle/quorum.h"

namespace allot::project {
namespace {

constexpr std::size_t jobs_looked_at = 50;
constexpr std::size_t enough_participants = 1000;

struct Outlook {
  int needed = 0;
  int available = 0;
  bool has_barred = false;  // Somebody is kept out by failures.
};

std::optional<Outlook> shortfall(const life::Work& work, const life::Voting& voting,
                                 const std::vector<db::Participant>& participants,
                                 const std::vector<Holder>& holders, const Settings& settings) {
  Outlook outlook{.needed = life::quorum_of(work, voting)};
  std::vector<life::Copy> voters;
  bool is_moving = work.needs_validation;
  for (const life::Copy& copy : work.copies) {
    const bool is_open = copy.state == ServerState::in_progress || copy.awaits_check();
    is_moving = is_moving || is_open;
    if (is_open || copy.validation == Validation::inconclusive) voters.push_back(copy);
  }
  const std::size_t voters_so_far = voters.size();
  for (const auto& [user, host, trusted] : participants) {
    const HostId id = host == HostId{} ? HostId{-number(user)} : host;
    Taker taker = taker_of(work.rules, user, id, trusted, settings);
    if (taker.is_forgiven) taker.forgiven_before = life::never;
    int strikes = 0;
    bool stands = false;
    for (const Holder& holder : holders) {
      strikes += taker.strikes_for(holder);
      stands = stands || (holder.fate == Holder::Fate::standing && taker.strikes_for(holder) > 0);
    }
    if (strikes >= Taker::most_strikes) {
      outlook.has_barred = outlook.has_barred || !stands;
    } else if (trusted || !work.rules.trusted_only) {
      voters.push_back({.host = id, .user = user, .trusted = trusted});
    }
  }
  std::vector<const life::Copy*> all;
  all.reserve(voters.size());
  for (const life::Copy& voter : voters) all.push_back(&voter);
  if (work.rules.by_trust && std::ranges::any_of(voters, &life::Copy::trusted)) return std::nullopt;

  outlook.available = life::voices_among(all, work, voting);
  // Results that disagree need one more to settle it.
  if (!is_moving && voters.size() == voters_so_far)
    outlook.needed = std::max(outlook.needed, outlook.available + 1);
  return outlook.available < outlook.needed ? std::optional(outlook) : std::nullopt;
}

std::string with_cure(const life::Work& work, const life::Voting& voting, const Outlook& outlook) {
  const bool by_account = voting.by_account || work.rules.by_trust;
  const char* noun = by_account ? "account" : "host";
  const std::string needs =
      work.rules.by_trust && work.rules.trusted_only
          ? "a trusted account"
          : fmt::format("{}{} {}{}{}", work.rules.by_trust ? "a trusted account or " : "",
                        outlook.needed, work.rules.trusted_only ? "trusted " : "", noun,
                        outlook.needed == 1 ? "" : "s");
  std::string cure =
      by_account ? "Attach a computer under another account" : "Attach another computer";
  cure += ", as `allot up --clients N` does";
  if (work.rules.by_trust || work.rules.trusted_only)
    cure += ", or trust an account with `allot user trust EMAIL`";
  if (voting.by_account && !work.rules.by_trust)
    cure += ". If the computers are your own, set <one_result_per_user_per_wu> to 0 in config.xml";
  return fmt::format(
      "{} cannot get its quorum: it needs results from {}, and {} can give one{}. {}.", work.name,
      needs, outlook.available == 0 ? "none" : fmt::format("only {}", outlook.available),
      outlook.has_barred ? " (the others have failed it)" : "", cure);
}

}  // namespace

std::optional<std::string> quorum_obstacle(db::Connection& connection,
                                           const config::Project& project, int batch) {
  const auto participants = db::participants(connection, enough_participants);
  if (participants.size() == enough_participants) return std::nullopt;
  const std::vector<WorkunitId> ids = db::jobs_awaiting_hosts(connection, batch, jobs_looked_at);
  std::map<WorkunitId, std::vector<Holder>> holders;
  for (const db::Copy& copy : db::sent_copies(connection, ids))
    holders[copy.workunit].push_back(copy.holder);

  const Settings& settings = project.options.scheduling;
  life::Apps apps = db::load_app_terms(connection);
  for (const life::Work& work : db::read_works(connection, ids)) {
    const life::Voting voting{settings.one_copy_per_user, apps[work.app].replicates_adaptively};
    if (const auto outlook = shortfall(work, voting, participants, holders[work.id], settings))
      return with_cure(work, voting, *outlook);
  }
  return std::nullopt;
}

}  // namespace allot::project
