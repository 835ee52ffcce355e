#include "rpc/jobs/assigned_jobs.h"

#include <set>
#include <tuple>

#include <fmt/format.h>

#include "db/stock/results.h"
#include "project/results/templates.h"

namespace allot::rpc {

const std::string& AssignedJobs::fault_of(const db::AssignedJob& job) {
  const auto [entry, is_new] = template_faults_.try_emplace(job.output_template);
  try {
    if (is_new) std::ignore = project::output_document(project_, job.output_template, job.name);
  } catch (const std::exception& error) {
    entry->second = error.what();
  }
  return entry->second;
}

void AssignedJobs::offer(policy::Snapshot& snapshot, const UserRecord& user,
                         std::vector<std::string>& warnings) {
  const Settings& settings = snapshot.settings;
  if (!settings.targeted_jobs && !settings.broadcast_jobs) return;
  std::set<WorkunitId> seen;  // A job may be aimed at both a host and its user.
  for (db::AssignedJob& assigned :
       db::lock_assignments(connection_, user, snapshot.host.id, settings, snapshot.now)) {
    SendableResult& job = assigned.assignment.job;
    if (!seen.insert(job.workunit).second) continue;
    if (const std::string& fault = fault_of(assigned); !fault.empty()) {
      warnings.push_back(fmt::format("assigned [WU#{} {}] cannot be sent: {}", number(job.workunit),
                                     assigned.name, fault));
      continue;
    }
    job.result = ResultId{-1 - std::ssize(offered_)};
    snapshot.assignments.push_back(assigned.assignment);
    offered_.emplace(job.result, assigned);
  }
}

// A host gets one copy at most, so its id makes the name unique. The time covers a purged result.
void AssignedJobs::create_results(Reply& reply, const policy::Snapshot& snapshot) {
  Plan& plan = reply.plan;
  for (std::size_t i = 0; i < plan.tasks.size(); ++i) {
    Task& task = plan.tasks[i];
    if (!task.assigned) continue;
    const db::AssignedJob& job = offered_.at(task.job.result);
    const std::string name =
        fmt::format("{}_{}_{}_0", job.name, number(snapshot.host.id), number(snapshot.now));
    const ResultId stand_in = task.job.result;
    task.job.result = db::insert_result(
        connection_, task.job, name, project::output_document(project_, job.output_template, name),
        snapshot.now);
    reply.texts[i] = db::job_texts(connection_, {task.job.result})[task.job.result];
    if (!plan.dedicated) continue;
    Claim& claim = *std::ranges::find(plan.dedicated->node.claims, stand_in, &Claim::result);
    claim.result = task.job.result;
    claim.name = name;
  }
}

}  // namespace allot::rpc
