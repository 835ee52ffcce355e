#include "policy/dispatch/resend.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <unordered_set>

namespace allot::policy {
namespace {

std::vector<const HeldTask*> find_lost(Planner& planner) {
  const Snapshot& snapshot = planner.snapshot();
  const auto& tasks = snapshot.request.tasks;
  const bool resending =
      tasks && (snapshot.settings.resend_lost || snapshot.retry || snapshot.dedicated);
  std::unordered_set<std::string_view> listed;
  if (tasks) {
    for (const ListedTask& task : *tasks) listed.insert(task.name);
  }

  // A report past the project's limit has not been read, and its task is not lost.
  for (const Report& report : snapshot.request.reports) listed.insert(report.name);

  std::vector<const HeldTask*> lost;
  for (const HeldTask& task : snapshot.held) {
    if (resending && !listed.contains(task.name)) {
      lost.push_back(&task);
    } else if (task.deadline > snapshot.now || listed.contains(task.name)) {
      planner.hold(task);
    }
  }
  // The last reply's tasks first, in the order in which they were chosen.
  std::ranges::sort(lost, {}, [](const HeldTask* task) {
    return std::tuple(-number(task->sent), task->job.place(), task->job.result);
  });
  return lost;
}

// An admin's slip in a plan class, or bad luck, is no reason to give up a task.
bool may_pass(const Refusal& refusal) {
  return refusal.reason == Reason::class_undefined || refusal.reason == Reason::version_damaged ||
         (refusal.requirement != nullptr &&
          std::holds_alternative<needs::Luck>(*refusal.requirement));
}

// The database does not say which variant a BUDA task ran as, so any will do.
Resource resource_for(const HeldTask& task, Planner& planner) {
  if (!task.job.container.empty()) {
    for (const Resource resource : planner.resources()) {
      if (std::holds_alternative<Task>(planner.offer_again(task, resource))) return resource;
    }
  }
  return resource_running(planner.snapshot(), task.job.app, task.version);
}

}  // namespace

void resend(Planner& planner) {
  const Snapshot& snapshot = planner.snapshot();
  for (const HeldTask* task : find_lost(planner)) {
    const Resource resource = resource_for(*task, planner);
    const App* app = snapshot.catalog.app(task->job.app);
    const bool needs_no_request = app != nullptr && app->non_cpu_intensive;
    const bool in_last_reply = snapshot.retry && task->sent >= snapshot.host.last_contact &&
                               snapshot.request.demands[resource].open();
    if (planner.limits().room_in_reply().verdict()) return;
    if (!in_last_reply && !needs_no_request && !planner.wanted(resource).open()) continue;

    const Offer offer =
        task->unneeded ? Refusal{Reason::job_unneeded} : planner.offer_again(*task, resource);
    if (const auto* refusal = std::get_if<Refusal>(&offer)) {
      if (!may_pass(*refusal)) planner.plan().expiries.push_back({task->job, task->name, *refusal});
    } else {
      planner.send(std::get<Task>(offer));
    }
  }
}

}  // namespace allot::policy
