// A transaction's first step.
#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "db/allot/fleet_use.h"
#include "db/batches/outlooks.h"
#include "db/stock/accounts.h"
#include "db/stock/hosts.h"
#include "db/stock/results.h"
#include "policy/accounts/standing.h"
#include "policy/dispatch/holders.h"
#include "policy/hosts/identity.h"
#include "policy/hosts/quota.h"
#include "policy/versions/weak_cards.h"
#include "project/files/disk.h"
#include "rpc/hosts/code_signing.h"
#include "rpc/transaction.h"

namespace allot::rpc {

void Transaction::load(std::span<RequestContext* const> calls, Identities identities) {
  admit(calls, std::move(identities));
  ask_about_hosts();
  policy::ResultsByName reported = lock_reported();
  load_held_tasks(reported);
  for (Member& member : members_)
    member.answer.intake = policy::take_reports(member.snapshot, reported);
  count_new_accounts();
  // What a host has just reported, it had not thrown away. This comes after the accounts' tasks are
  // counted, or one that another of the hosts reports would be taken off twice.
  for (Member& member : members_) {
    if (member.answer.detached) member.dropped = std::exchange(member.snapshot.held, {});
  }
  learn();
  find_stale_jobs();
  for (Member& member : members_) {
    member.preferences = settle_preferences(context_.project, member.identity, member.snapshot);
    if ((member.preferences.computing_preferences || member.preferences.cross_project_id) &&
        !db::lock_user(connection_, member.identity.user.id, context_.locking)) {
      throw LockedOut({&member.call});
    }
    settle_key(member);
    look_for_weak_cards(member);
    if (!may_get_work(member)) continue;
    look_for_peers(member.snapshot);
    assigned_.offer(member.snapshot, member.identity.user, member.answer.warnings);
    member.files.offer(connection_, context_.cached.rules, member.snapshot);
  }
}

bool Transaction::may_get_work(const Member& member) const {
  return policy::may_get_work(member.request(), *context_.catalog);
}

void Transaction::admit(std::span<RequestContext* const> calls, Identities identities) {
  std::set<HostId> hosts;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::optional<Identity>& identity = identities[i];
    if (!identity || identity->host.banned) {
      turned_away_.emplace_back(calls[i], identity ? Status::banned : Status::unknown_key);
    } else if (identity->is_one_too_many) {
      turned_away_.emplace_back(calls[i], Status::too_many_hosts);
    } else if (!hosts.insert(identity->host.id).second) {
      outcome_.postponed.push_back(calls[i]);
    } else {
      join(*calls[i], std::move(*identity));
    }
  }
}

void Transaction::join(RequestContext& call, Identity identity) {
  const Request& request = call.request;
  policy::Snapshot snapshot{request, *context_.catalog, settings(),
                            now_,    identity.user.id,  identity.host};
  snapshot.trusted = identity.user.trusted;
  snapshot.has_credit = identity.user.credit.total > 0;
  snapshot.wait_for_failures =
      policy::allowance_of_failures(identity.user, settings().account_limits)
          .wait(identity.user.failures_rested, now_);
  Answer answer{.match = identity.match};
  if (identity.match == Match::id) {
    snapshot.retry = policy::repeats_last_request(identity.host, request);
  } else if (identity.match == Match::cpid || identity.match == Match::description) {
    snapshot.retry = policy::repeats_first_request(identity.host, request, settings(), now_);
    answer.detached = !snapshot.retry && policy::has_dropped_its_tasks(request);
  }
  members_.push_back(
      {call, std::move(identity), std::move(snapshot), std::move(answer), HostFiles(call)});
}

// These share the round trip of the reported results.
void Transaction::ask_about_hosts() {
  std::vector<HostId> all;
  std::vector<const HostRecord*> continuing;
  for (const Member& member : members_) {
    all.push_back(member.host());
    if (member.identity.match == Match::id) continuing.push_back(&member.identity.host);
  }
  db::lock_host_app_versions(connection_, all, host_versions_);
  holdings_.load(continuing);
  if (settings().finish_batches) db::defer_outlooks(connection_, outlooks_);
  if (db::wants_fair_shares(settings()) && context_.cached.rules.sharing == Sharing::submitters &&
      !context_.cached.queues.empty()) {
    db::defer_fleet_use(connection_, fleet_use_.emplace());
  }
  if (settings().keeps_samples()) runtimes_.ask_for_models(connection_, snapshots());
}

void Transaction::load_held_tasks(const policy::ResultsByName& reported) {
  dedicated_.find_released(snapshots());
  std::vector<HostId> wanting_work;
  for (const Member& member : members_) {
    if (may_get_work(member) || member.answer.detached ||
        dedicated_.needs_held_tasks(member.snapshot)) {
      wanting_work.push_back(member.host());
    }
  }
  if (settings().keeps_samples()) runtimes_.ask_for_judgements(connection_, snapshots());
  std::unordered_set<ResultId> ending;
  for (const Member& member : members_) {
    for (const Report& report : policy::reports_to_take(member.request(), settings())) {
      const auto result = reported.find(report.name);
      if (result != reported.end() && result->second.host == member.host() &&
          !result->second.received)
        ending.insert(result->second.id);
    }
  }
  auto held = holdings_.tasks_of(wanting_work, ending,
                                 {.sharing = fleet_use_ ? Sharing::submitters : Sharing::none,
                                  .credentials = settings().has_reservations});
  const bool short_of_space = !wanting_work.empty() && project::is_short_of_space(context_.project);
  connection_.settle();
  for (Member& member : members_) {
    member.snapshot.outlooks = &outlooks_;
    member.snapshot.fleet_use = fleet_use_ && !fleet_use_->quotas.empty() ? &*fleet_use_ : nullptr;
    member.snapshot.server_is_short_of_space = short_of_space;
    member.snapshot.host_versions = host_versions_[member.host()];
    member.snapshot.held = std::move(held[member.host()]);
    policy::roll_day(member.snapshot);
  }
}

policy::ResultsByName Transaction::lock_reported() {
  std::vector<std::string_view> names;
  for (const Member& member : members_) {
    for (const Report& report : policy::reports_to_take(member.request(), settings())) {
      if (report.name.size() <= longest_result_name) names.push_back(report.name);
    }
  }
  policy::ResultsByName results;
  for (ReportedResult& result : db::lock_results(connection_, names)) {
    results.emplace(std::string(result.name), std::move(result));
  }
  connection_.settle();
  return results;
}

void Transaction::count_new_accounts() {
  const int limit = settings().new_account_tasks;
  std::set<UserId> users;
  for (const Member& member : members_) {
    if (limit > 0 && may_get_work(member) && policy::is_new_account(member.identity.user))
      users.insert(member.identity.user.id);
  }
  newcomers_.lock(users, (limit + 1) / 2);
  for (const Member& member : members_) {
    const auto ended =
        std::ranges::count_if(member.answer.intake.receipts, &Receipt::was_in_progress);
    newcomers_.add(member.snapshot.user, -static_cast<int>(ended));
  }
  for (Member& member : members_)
    member.snapshot.held_by_new_account = newcomers_.tasks_of(member.snapshot.user);
}

void Transaction::learn() {
  if (!settings().keeps_samples()) return;
  std::vector<Learner> learners;
  learners.reserve(members_.size());
  for (Member& member : members_)
    learners.push_back({member.snapshot, member.answer.intake.receipts});
  runtimes_.learn(learners);
}

void Transaction::settle_key(Member& member) const {
  KeyUpdate update = update_key(member.request(), context_.project, may_get_work(member));
  member.snapshot.trusts_our_key = update.trusted;
  member.answer.reply.code_sign_key = std::move(update.key);
  member.answer.reply.code_sign_key_signature = std::move(update.signature);
}

// A client keeps a workunit under its name, and ignores a new one of that name while it has a task
// of the old one. After a retry or a deletion it would run the old one's arguments and inputs.
void Transaction::find_stale_jobs() {
  for (Member& member : members_) {
    if (!may_get_work(member)) continue;
    std::unordered_set<std::string_view> held;
    for (const HeldTask& task : member.snapshot.held) held.insert(task.name);
    std::vector<std::string_view> jobs;
    const auto add = [&](std::string_view task) {
      if (task.size() <= longest_result_name && !held.contains(task))
        jobs.push_back(task.substr(0, task.rfind('_')));
    };
    if (const auto& tasks = member.request().tasks) {
      for (const ListedTask& task : *tasks) add(task.name);
    }
    for (const policy::DismissedReport& dismissed : member.answer.intake.dismissed) {
      if (dismissed.why != policy::Dismissal::already_reported) add(dismissed.report->name);
    }
    member.snapshot.stale_jobs = db::workunits_named(connection_, jobs);
  }
}

void Transaction::look_for_peers(policy::Snapshot& snapshot) {
  constexpr Seconds lately{3600};
  const auto only_fails = [&](const auto& entry) {
    return policy::has_only_failed(snapshot, entry.second.app);
  };
  snapshot.has_peers = std::ranges::any_of(snapshot.runtimes, only_fails) &&
                       db::has_other_host(connection_, snapshot.host.id, later(now_, -lately));
}

void Transaction::look_for_weak_cards(Member& member) {
  if (!policy::could_hide_weak_card(member.request(), settings())) return;
  std::vector<Ending> history = db::recent_endings(connection_, member.host());
  for (const Receipt& receipt : member.answer.intake.receipts) history.push_back(receipt.ending);
  for (const WeakCard& suspect : policy::suspect_weak_cards(member.snapshot, std::move(history))) {
    const auto elsewhere = db::recent_endings_on_single_cards(connection_, suspect.app);
    if (!policy::version_is_to_blame(suspect, policy::tally(elsewhere, suspect.version))) {
      member.snapshot.weak_cards.push_back(suspect);
    }
  }
}

}  // namespace allot::rpc
