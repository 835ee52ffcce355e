#pragma once

#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "model/jobs/sendable_result.h"
#include "model/plan.h"

namespace allot::policy {

// Who has which job: what the database says of the jobs on offer, and what the plans before this
// one in the same transaction have taken.
struct Claims {
  std::unordered_set<ResultId> taken;
  std::unordered_multimap<WorkunitId, Holder> holders;
  std::map<WorkunitId, VersionId> homogeneous_versions;
  std::map<WorkunitId, int> redundancy_classes;
  std::map<UserId, int> new_tasks;

  void add(const Plan& plan, Holder holder) {
    for (const Task& task : plan.tasks) {
      const Candidate& candidate = plan.candidates[task.candidate];
      taken.insert(task.job.result);
      holders.emplace(task.job.workunit, holder);
      if (!task.resent) ++new_tasks[holder.user];
      if (candidate.app->homogeneous_version)
        homogeneous_versions[task.job.workunit] = candidate.id;
      if (task.redundancy_class != 0) redundancy_classes[task.job.workunit] = task.redundancy_class;
    }
  }

  [[nodiscard]] int new_tasks_of(UserId user) const {
    const auto found = new_tasks.find(user);
    return found == new_tasks.end() ? 0 : found->second;
  }

  // The job as the plans so far leave it.
  [[nodiscard]] SendableResult pinned(SendableResult job) const {
    if (const auto pin = homogeneous_versions.find(job.workunit);
        pin != homogeneous_versions.end()) {
      job.homogeneous_version = pin->second;
    }
    if (const auto pin = redundancy_classes.find(job.workunit); pin != redundancy_classes.end()) {
      job.redundancy_class = pin->second;
    }
    return job;
  }
};

// The buckets in which a search for a resource's jobs has found all there is.
using Searched = std::set<std::pair<Resource, Bucket>>;

// The jobs on offer to one request.
struct Supply {
  std::span<const JobQueue> queues;
  const Claims& claims;
  const Searched& searched;
};

}  // namespace allot::policy
