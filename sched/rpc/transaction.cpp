#include "rpc/transaction.h"

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "db/allot/holdings.h"
#include "db/allot/newcomers.h"
#include "db/stock/host_app_versions.h"
#include "db/stock/hosts.h"
#include "db/stock/results.h"
#include "policy/hosts/aborts.h"
#include "policy/hosts/identity.h"
#include "policy/hosts/quota.h"
#include "policy/versions/weak_cards.h"
#include "project/files/disk.h"
#include "rpc/hosts/code_signing.h"
#include "rpc/hosts/identify.h"
#include "rpc/hosts/preferences.h"
#include "rpc/hosts/runtimes.h"
#include "rpc/jobs/assigned_jobs.h"
#include "rpc/jobs/dedicated_polls.h"
#include "rpc/jobs/host_files.h"

namespace allot::rpc {
namespace {

constexpr std::size_t longest_result_name = 255;

// A call whose host is known and locked.
struct Member {
  RequestContext& call;
  Identity identity;
  policy::Snapshot snapshot;
  Answer answer;
  HostFiles files;
  bool send_computing_preferences = false;

  [[nodiscard]] const Request& request() const { return call.request; }
  [[nodiscard]] HostId host() const { return identity.host.id; }
};

std::span<const ListedTask> listed_tasks(const Request& request) {
  return request.tasks ? *request.tasks : std::span<const ListedTask>{};
}

void set_stage(const DryRun& dry_run, policy::Snapshot& snapshot) {
  snapshot.retry = false;
  snapshot.host.last_contact = {};
  if (dry_run.jobs) {
    std::erase_if(snapshot.held, [&](const HeldTask& task) {
      return std::ranges::count(*dry_run.jobs, task.job.result, &SendableResult::result) > 0;
    });
  }
  if (dry_run.adjust) dry_run.adjust(snapshot);
}

class Group {
 public:
  explicit Group(const GroupContext& context)
      : context_(context),
        connection_(context.connection),
        now_(context.now),
        assigned_(context.connection, context.project),
        dedicated_(context.connection, context.catalog->dedicated_hosts.get(), context.now) {}

  GroupOutcome serve(std::span<RequestContext* const> calls) && {
    db::Transaction transaction(connection_);
    admit(calls);
    load();
    take_reports();
    count_new_accounts();
    detach_tasks();
    learn();
    for (Member& member : members_) {
      member.send_computing_preferences =
          settle_preferences(connection_, context_.project, member.identity, member.snapshot);
      settle_key(member);
      look_for_weak_cards(member);
      offer_special_work(member);
    }
    if (context_.dry_run != nullptr) {
      for (Member& member : members_) set_stage(*context_.dry_run, member.snapshot);
    }
    dedicated_.prepare(snapshots(), context_.cached.newest);
    decide();
    choose_aborts();
    for (Member& member : members_) dedicated_.finish(member.snapshot, member.answer.reply);
    if (context_.dry_run == nullptr) {
      deliver_messages();
      store();
      transaction.commit();
    }

    for (auto& [call, status] : turned_away_) call->answer = {.status = status};
    for (Member& member : members_) member.call.answer = finish(member);
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] const Settings& settings() const { return context_.project.options.scheduling; }

  [[nodiscard]] bool may_get_work(const Member& member) const {
    return policy::may_get_work(member.request(), *context_.catalog);
  }

  void admit(std::span<RequestContext* const> calls) {
    auto identities = identify(connection_, calls, now_, context_.dry_run);
    std::set<HostId> hosts;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      std::optional<Identity>& identity = identities[i];
      if (!identity || identity->host.banned) {
        turned_away_.emplace_back(calls[i], identity ? Status::banned : Status::unknown_key);
      } else if (!hosts.insert(identity->host.id).second) {
        outcome_.postponed.push_back(calls[i]);
      } else {
        join(*calls[i], std::move(*identity));
      }
    }
  }

  void join(RequestContext& call, Identity identity) {
    const Request& request = call.request;
    policy::Snapshot snapshot{request, *context_.catalog, settings(),
                              now_,    identity.user.id,  identity.host};
    snapshot.trusted = identity.user.trusted;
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

  void load() {
    dedicated_.find_released(snapshots());
    std::vector<HostId> all;
    std::vector<HostId> wanting_work;
    std::vector<const HostRecord*> continuing;
    for (const Member& member : members_) {
      all.push_back(member.host());
      if (member.identity.match == Match::id) continuing.push_back(&member.identity.host);
      if (may_get_work(member) || member.answer.detached ||
          dedicated_.needs_held_tasks(member.snapshot)) {
        wanting_work.push_back(member.host());
      }
    }
    host_versions_ = db::lock_host_app_versions(connection_, all);
    holdings_.load(continuing);
    auto held = holdings_.tasks_of(wanting_work, {.credentials = settings().has_reservations});
    const bool short_of_space =
        !wanting_work.empty() && project::is_short_of_space(context_.project);
    for (Member& member : members_) {
      member.snapshot.server_is_short_of_space = short_of_space;
      member.snapshot.host_versions = host_versions_[member.host()];
      member.snapshot.held = std::move(held[member.host()]);
      policy::roll_day(member.snapshot);
    }
  }

  void take_reports() {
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
    for (Member& member : members_)
      member.answer.intake = policy::take_reports(member.snapshot, results);
  }

  // What a host has just reported, it had not thrown away. This comes after the accounts' tasks are
  // counted, or one that another of the hosts reports would be taken off twice.
  void detach_tasks() {
    for (Member& member : members_) {
      if (member.answer.detached)
        db::detach_tasks(connection_, std::exchange(member.snapshot.held, {}), now_);
    }
  }

  // Credit shows a valid result even after that has been purged.
  void count_new_accounts() {
    const int limit = settings().new_account_tasks;
    std::set<UserId> users;
    for (const Member& member : members_) {
      if (limit > 0 && may_get_work(member) && member.identity.user.credit.total <= 0)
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

  void learn() {
    if (!settings().keeps_samples()) return;
    std::vector<Learner> learners;
    learners.reserve(members_.size());
    for (Member& member : members_)
      learners.push_back({member.snapshot, member.answer.intake.receipts});
    update_runtimes(connection_, learners);
  }

  void settle_key(Member& member) const {
    KeyUpdate update = update_key(member.request(), context_.project, may_get_work(member));
    member.snapshot.trusts_our_key = update.trusted;
    member.answer.reply.code_sign_key = std::move(update.key);
    member.answer.reply.code_sign_key_signature = std::move(update.signature);
  }

  void look_for_weak_cards(Member& member) {
    if (!policy::could_hide_weak_card(member.request(), settings())) return;
    std::vector<Ending> history = db::recent_endings(connection_, member.host());
    for (const Receipt& receipt : member.answer.intake.receipts) history.push_back(receipt.ending);
    for (const WeakCard& suspect :
         policy::suspect_weak_cards(member.snapshot, std::move(history))) {
      const auto elsewhere = db::recent_endings_on_single_cards(connection_, suspect.app);
      if (!policy::version_is_to_blame(suspect, policy::tally(elsewhere, suspect.version))) {
        member.snapshot.weak_cards.push_back(suspect);
      }
    }
  }

  void offer_special_work(Member& member) {
    if (!may_get_work(member) || has_given_jobs()) return;
    assigned_.offer(member.snapshot, member.identity.user, member.answer.warnings);
    member.files.offer(connection_, context_.cached.rules, member.snapshot);
  }

  [[nodiscard]] bool has_given_jobs() const {
    return context_.dry_run != nullptr && context_.dry_run->jobs;
  }

  [[nodiscard]] std::vector<policy::Snapshot*> snapshots() {
    std::vector<policy::Snapshot*> all;
    all.reserve(members_.size());
    for (Member& member : members_) all.push_back(&member.snapshot);
    return all;
  }

  void decide() {
    std::vector<Applicant> applicants;
    applicants.reserve(members_.size());
    for (Member& member : members_) {
      applicants.push_back({member.snapshot, member.call.seed, member.answer.reply.plan});
    }
    outcome_.allocated =
        has_given_jobs() ? allocate(context_.cached.queues, context_.dry_run->copies, applicants)
                         : allocate(connection_, context_.cached, applicants);

    std::vector<ResultId> sent;
    for (Member& member : members_) {
      Reply& reply = member.answer.reply;
      member.files.settle(connection_, member.snapshot, reply);
      if (context_.dry_run == nullptr) assigned_.create_results(reply.plan, member.snapshot);
      for (const Task& task : reply.plan.tasks) sent.push_back(task.job.result);
    }
    auto texts = db::job_texts(connection_, sent);
    for (Member& member : members_) {
      Reply& reply = member.answer.reply;
      for (const Task& task : reply.plan.tasks) reply.texts.push_back(texts[task.job.result]);
    }
  }

  void choose_aborts() {
    if (!settings().send_aborts) return;
    std::vector<std::string_view> names;
    for (const Member& member : members_) {
      for (const ListedTask& task : listed_tasks(member.request())) {
        if (task.name.size() <= longest_result_name) names.push_back(task.name);
      }
    }
    const policy::ListedResults results = db::listed_results(connection_, names);
    for (Member& member : members_) {
      member.answer.reply.aborts =
          policy::choose_aborts(listed_tasks(member.request()), member.host(), results);
    }
  }

  void deliver_messages() {
    if (!context_.project.options.deliver_messages) return;
    std::vector<HostId> hosts(members_.size());
    std::ranges::transform(members_, hosts.begin(), &Member::host);
    auto messages = db::take_messages(connection_, hosts);
    for (Member& member : members_)
      member.answer.reply.documents = std::move(messages[member.host()]);
  }

  void update_holding(const Member& member, int sequence) {
    std::vector<ResultId> ended;
    std::vector<ResultId> sent;
    ended.reserve(member.answer.intake.receipts.size());
    for (const Receipt& receipt : member.answer.intake.receipts)
      ended.push_back(receipt.ending.result);
    for (const Task& task : member.answer.reply.plan.tasks) {
      if (!task.resent) sent.push_back(task.job.result);
    }
    holdings_.update(member.identity.host, sequence, now_, std::move(ended), sent);
    newcomers_.add(member.snapshot.user, static_cast<int>(sent.size()));
  }

  void store() {
    std::vector<db::ResultChanges> changes;
    std::vector<db::Contact> contacts;
    db::HostAppVersionsByHost host_versions;
    for (const Member& member : members_) {
      const Request& request = member.request();
      const Identity& identity = member.identity;
      const Plan& plan = member.answer.reply.plan;
      changes.push_back({identity.user, member.host(), member.answer.intake.receipts, plan});
      // A client that is given an id starts counting again.
      contacts.push_back({identity.host, request,
                          identity.match == Match::id ? request.sequence : 0,
                          stored_cpid(request, identity.user), member.call.peer_address});
      host_versions[member.host()] = plan.host_versions;
      update_holding(member, contacts.back().sequence);
      db::store_trickles(connection_, member.host(), request.trickles, now_);
    }
    db::store_results(connection_, changes, now_, settings().grace_period);
    dedicated_.store();
    holdings_.store();
    newcomers_.store();
    db::store_host_app_versions(connection_, host_versions_, host_versions);
    db::store_contacts(connection_, contacts, now_, context_.has_host_misc);
  }

  [[nodiscard]] Answer finish(Member& member) const {
    Answer answer = std::move(member.answer);
    answer.status = Status::served;
    answer.time = now_;
    answer.weak_key = member.identity.weak_key;
    answer.catalog = context_.catalog;
    answer.computing = member.snapshot.computing;
    answer.weak_cards = std::move(member.snapshot.weak_cards);

    Reply& reply = answer.reply;
    reply.account = Account{std::move(member.identity.user), std::move(member.identity.host),
                            answer.match != Match::id, member.send_computing_preferences};
    for (const Report& report : policy::reports_to_take(member.request(), settings())) {
      reply.acknowledged.push_back(report.name);
    }
    reply.trickles_stored = !member.request().trickles.empty();
    return answer;
  }

  const GroupContext& context_;
  db::Connection& connection_;
  TimePoint now_;
  AssignedJobs assigned_;
  DedicatedPolls dedicated_;
  db::Holdings holdings_{connection_};
  db::Newcomers newcomers_{connection_};
  std::deque<Member> members_;
  std::vector<std::pair<RequestContext*, Status>> turned_away_;
  db::HostAppVersionsByHost host_versions_;
  GroupOutcome outcome_;
};

}  // namespace

GroupOutcome serve_group(const GroupContext& context, std::span<RequestContext* const> calls) {
  return Group(context).serve(calls);
}

}  // namespace allot::rpc
