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

bool has_standing_result(const Taker& taker, const std::vector<Holder>& holders) {
  return std::ranges::any_of(holders, [&](const Holder& holder) {
    return holder.fate == Holder::Fate::standing && taker.strikes_for(holder) > 0;
  });
}

std::optional<Outlook> shortfall(const Workunit& workunit, const policy::Voting& voting,
                                 const std::vector<db::Participant>& participants,
                                 const std::vector<Holder>& holders, const Settings& settings) {
  Outlook outlook{.needed = policy::quorum_of(workunit, voting)};
  std::vector<Result> voters;
  bool is_moving = workunit.needs_validation;
  for (const Result& result : workunit.results) {
    const bool is_open = result.state == ServerState::in_progress || result.awaits_check();
    is_moving = is_moving || is_open;
    if (is_open || result.validation == Validation::inconclusive) voters.push_back(result);
  }
  const std::size_t voters_so_far = voters.size();
  for (const auto& [user, host, trusted] : participants) {
    const HostId id = host == HostId{} ? HostId{-number(user)} : host;
    Taker taker = taker_of(workunit.rules, user, id, trusted, settings);
    if (taker.is_forgiven) taker.forgiven_before = never;
    int strikes = 0;
    for (const Holder& holder : holders) strikes += taker.strikes_for(holder);
    if (strikes >= Taker::most_strikes) {
      outlook.has_barred = outlook.has_barred || !has_standing_result(taker, holders);
    } else if (trusted || !workunit.rules.trusted_only) {
      voters.push_back({.host = id, .user = user, .trusted = trusted});
    }
  }
  std::vector<const Result*> all;
  all.reserve(voters.size());
  for (const Result& voter : voters) all.push_back(&voter);
  if (workunit.rules.by_trust && std::ranges::any_of(voters, &Result::trusted)) return std::nullopt;

  outlook.available = policy::voices_among(all, workunit, voting);
  // Results that disagree need one more to settle it.
  if (!is_moving && voters.size() == voters_so_far)
    outlook.needed = std::max(outlook.needed, outlook.available + 1);
  return outlook.available < outlook.needed ? std::optional(outlook) : std::nullopt;
}

std::string with_cure(const Workunit& workunit, const policy::Voting& voting,
                      const Outlook& outlook) {
  const bool by_account = voting.by_account || workunit.rules.by_trust;
  const char* noun = by_account ? "account" : "host";
  const std::string needs =
      workunit.rules.by_trust && workunit.rules.trusted_only
          ? "a trusted account"
          : fmt::format("{}{} {}{}{}", workunit.rules.by_trust ? "a trusted account or " : "",
                        outlook.needed, workunit.rules.trusted_only ? "trusted " : "", noun,
                        outlook.needed == 1 ? "" : "s");
  std::string cure =
      by_account ? "Attach a computer under another account" : "Attach another computer";
  cure += ", as `allot up --clients N` does";
  if (workunit.rules.by_trust || workunit.rules.trusted_only)
    cure += ", or trust an account with `allot user trust EMAIL`";
  if (voting.by_account && !workunit.rules.by_trust)
    cure += ". If the computers are your own, set <one_result_per_user_per_wu> to 0 in config.xml";
  return fmt::format(
      "{} cannot get its quorum: it needs results from {}, and {} can give one{}. {}.",
      workunit.name, needs,
      outlook.available == 0 ? "none" : fmt::format("only {}", outlook.available),
      outlook.has_barred ? " (the others have failed it)" : "", cure);
}

}  // namespace

std::optional<std::string> quorum_obstacle(db::Connection& connection,
                                           const config::Project& project, int batch) {
  const auto participants = db::participants(connection, enough_participants);
  if (participants.size() == enough_participants) return std::nullopt;
  const std::vector<WorkunitId> ids = db::jobs_awaiting_hosts(connection, batch, jobs_looked_at);
  std::map<WorkunitId, std::vector<Holder>> holders;
  for (const db::SentResult& result : db::sent_results(connection, ids))
    holders[result.workunit].push_back(result.holder);

  const Settings& settings = project.options.scheduling;
  Apps apps = db::load_app_terms(connection);
  for (const Workunit& workunit : db::read_workunits(connection, ids)) {
    const policy::Voting voting{settings.one_copy_per_user,
                                apps[workunit.app].replicates_adaptively};
    if (const auto outlook =
            shortfall(workunit, voting, participants, holders[workunit.id], settings))
      return with_cure(workunit, voting, *outlook);
  }
  return std::nullopt;
}

}  // namespace allot::project
