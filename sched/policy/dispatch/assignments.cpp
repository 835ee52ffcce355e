#include "policy/dispatch/assignments.h"

#include <utility>

namespace allot::policy {
namespace {

Verdict send_on_any_resource(Planner& planner, const SendableResult& job) {
  Verdict closest;
  for (const Resource resource : planner.resources()) {
    Offer offer = planner.offer(job, resource);
    if (auto* task = std::get_if<Task>(&offer)) {
      task->assigned = true;
      planner.send(*task);
      return std::nullopt;
    }
    const auto& refusal = std::get<Refusal>(offer);
    if (!closest || refusal.reason < closest->reason) closest = refusal;
  }
  return closest;
}

}  // namespace

void send_assignments(Planner& planner, const Claims& claims) {
  const Snapshot& snapshot = planner.snapshot();
  for (const Assignment& assignment : snapshot.assignments) {
    const SendableResult& job = assignment.job;
    const App* app = snapshot.catalog.app(job.app);
    const bool wanted = assignment.broadcast ? !snapshot.targeted_only
                                             : planner.wanted(planner.resources().front()).open() &&
                                                   std::cmp_less(claims.holders.count(job.workunit),
                                                                 assignment.target_nresults);
    if (app == nullptr || !wanted || planner.has_sent(job.workunit)) continue;
    if (const Verdict refusal = send_on_any_resource(planner, claims.pinned(job))) {
      planner.plan().unsent_assignments.push_back({job, *refusal});
    }
  }
}

}  // namespace allot::policy
