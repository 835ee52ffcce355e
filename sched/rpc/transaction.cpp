#include "rpc/transaction.h"

#include <utility>

#include "db/stock/results.h"
#include "policy/hosts/aborts.h"

namespace allot::rpc {
namespace {

std::span<const ListedTask> listed_tasks(const Request& request) {
  return request.tasks ? *request.tasks : std::span<const ListedTask>{};
}

}  // namespace

Transaction::Transaction(const GroupContext& context)
    : context_(context),
      connection_(context.connection),
      now_(context.now),
      assigned_(context.connection, context.project),
      dedicated_(context.connection, context.catalog->dedicated_hosts.get(), context.now) {}

std::vector<policy::Snapshot*> Transaction::snapshots() {
  std::vector<policy::Snapshot*> all;
  all.reserve(members_.size());
  for (Member& member : members_) all.push_back(&member.snapshot);
  return all;
}

void Transaction::decide(const Allocate& allocate) {
  dedicated_.prepare(snapshots(), context_.cached.newest);
  std::vector<Applicant> applicants;
  applicants.reserve(members_.size());
  for (Member& member : members_)
    applicants.push_back({member.snapshot, member.call.seed, member.answer.reply.plan});
  outcome_.allocated = allocate(applicants);

  load_texts();
  choose_aborts();
  for (Member& member : members_) {
    member.files.settle(connection_, member.snapshot, member.answer.reply);
    dedicated_.finish(member.snapshot, member.answer.reply);
  }
}

void Transaction::load_texts() {
  std::vector<ResultId> sent;
  for (const Member& member : members_) {
    for (const Task& task : member.answer.reply.plan.tasks) sent.push_back(task.job.result);
  }
  auto texts = db::job_texts(connection_, sent);
  for (Member& member : members_) {
    Reply& reply = member.answer.reply;
    for (const Task& task : reply.plan.tasks) reply.texts.push_back(texts[task.job.result]);
  }
}

void Transaction::choose_aborts() {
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

GroupOutcome Transaction::finish() && {
  for (auto& [call, status] : turned_away_) call->answer = {.status = status, .time = now_};
  for (Member& member : members_) member.call.answer = answer_for(member);
  return std::move(outcome_);
}

Answer Transaction::answer_for(Member& member) const {
  Answer answer = std::move(member.answer);
  answer.status = Status::served;
  answer.time = now_;
  answer.weak_key = member.identity.weak_key;
  answer.catalog = context_.catalog;
  answer.computing = member.snapshot.computing;
  answer.weak_cards = std::move(member.snapshot.weak_cards);

  Reply& reply = answer.reply;
  reply.account = Account{std::move(member.identity.user), std::move(member.identity.host),
                          answer.match != Match::id, member.preferences.for_host};
  for (const Report& report : policy::reports_to_take(member.request(), settings())) {
    reply.acknowledged.push_back(report.name);
  }
  reply.trickles_stored = !member.request().trickles.empty();
  return answer;
}

}  // namespace allot::rpc
