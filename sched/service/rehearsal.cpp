#include "service/rehearsal.h"

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "db/catalog.h"
#include "db/schema.h"
#include "policy/catalog.h"
#include "service/group.h"
#include "service/job_index.h"

namespace allot::service {
namespace {

std::vector<JobQueue> queues_of(std::vector<Job> jobs) {
  std::ranges::sort(jobs, goes_before);
  std::vector<JobQueue> queues;
  for (const Job& job : jobs) {
    auto queue = std::ranges::find(queues, kind_of(job), &JobQueue::kind);
    if (queue == queues.end()) queue = queues.insert(queue, {kind_of(job), job, job});
    queue->easiest = easier_of(queue->easiest, job);
    queue->jobs.push_back(job);
  }
  return queues;
}

}  // namespace

void rehearse(db::Connection& connection, Call& call, const Rehearsal& rehearsal) {
  constexpr std::size_t index_budget = 256;
  JobIndex index(index_budget);
  if (!rehearsal.jobs) index.refresh(connection);
  const std::vector<JobQueue> given = queues_of(rehearsal.jobs.value_or(std::vector<Job>{}));

  Catalog catalog = db::load_catalog(connection);
  policy::complete(catalog, call.project->plan_classes);
  serve_group({connection, db::has_host_misc(connection), *call.project,
               std::make_shared<const Catalog>(std::move(catalog)),
               rehearsal.jobs ? given : index.queues(), current_time(), &rehearsal},
              std::array{&call});
}

}  // namespace allot::service
