#include "rpc/transaction.h"

#include <utility>

#include "base/xml_fragment.h"
#include "db/allot/damaged_jobs.h"
#include "db/stock/results.h"
#include "policy/hosts/aborts.h"

namespace allot::rpc {
namespace {

std::span<const ListedTask> listed_tasks(const Request& request) {
  return request.tasks ? *request.tasks : std::span<const ListedTask>{};
}

std::string fault_in(const JobText& text) {
  if (const std::string fault = xml::fault_in_fragment(text.workunit_xml); !fault.empty())
    return "workunit.xml_doc, " + fault;
  const std::string fault = xml::fault_in_fragment(text.result_xml);
  return fault.empty() ? "" : "result.xml_doc_in, " + fault;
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
  // Damaged jobs are replaced a few times, and after that the reply goes without them.
  for (int round = 0; round < 4; ++round) {
    std::vector<Applicant> applicants;
    applicants.reserve(members_.size());
    for (Member& member : members_)
      applicants.push_back({member.snapshot, member.call.seed, member.answer.reply.plan});
    outcome_.allocated = allocate(applicants);
    if (load_texts()) break;
  }
  choose_aborts();
  for (Member& member : members_) {
    member.files.settle(connection_, member.snapshot, member.answer.reply);
    dedicated_.finish(member.snapshot, member.answer.reply);
  }
}

bool Transaction::load_texts() {
  std::vector<ResultId> sent;
  for (const Member& member : members_) {
    for (const Task& task : member.answer.reply.plan.tasks) sent.push_back(task.job.result);
  }
  auto texts = db::job_texts(connection_, sent);
  bool all_sound = true;
  for (Member& member : members_) {
    Reply& reply = member.answer.reply;
    reply.texts.clear();
    std::erase_if(reply.plan.tasks, [&](const Task& task) {
      const JobText& text = texts[task.job.result];
      const std::string fault = fault_in(text);
      if (fault.empty()) {
        reply.texts.push_back(text);
        return false;
      }
      all_sound = false;
      db::set_aside(connection_, task.job, fault, now_);
      std::erase_if(member.snapshot.held,
                    [&](const HeldTask& held) { return held.job.result == task.job.result; });
      member.answer.warnings.push_back(
          fmt::format("[WU#{} {}] cannot be sent, and is set aside: {}", number(task.job.workunit),
                      text.workunit_name, fault));
      return true;
    });
  }
  return all_sound;
}

void Transaction::choose_aborts() {
  const auto tasks_in_question = [&](const Member& member) {
    return settings().send_aborts || context_.catalog->has_recall || member.identity.host.drained
               ? listed_tasks(member.request())
               : std::span<const ListedTask>{};
  };
  std::vector<std::string_view> names;
  for (const Member& member : members_) {
    for (const ListedTask& task : tasks_in_question(member)) {
      if (task.name.size() <= longest_result_name) names.push_back(task.name);
    }
  }
  const policy::ListedResults results = db::listed_results(connection_, names);
  for (Member& member : members_) {
    member.answer.reply.aborts = policy::choose_aborts(tasks_in_question(member), member.host(),
                                                       results, settings().send_aborts);
  }
}

GroupOutcome Transaction::finish() && {
  for (auto& [call, status] : turned_away_) call->answer = {.status = status, .time = now_};
  if (!members_.empty()) members_.front().answer.lost_claims = outcome_.allocated.lost;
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
