#include "rpc/dry_run.h"

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "db/core/schema.h"
#include "project/catalog.h"
#include "rpc/jobs/job_cache.h"
#include "rpc/transaction.h"

namespace allot::rpc {
namespace {

void set_stage(const DryRun& dry_run, policy::Snapshot& snapshot) {
  snapshot.retry = false;
  snapshot.host.last_contact = {};
  if (dry_run.jobs) {
    snapshot.assignments.clear();
    snapshot.files.clear();
    snapshot.suggested_file = {};
    std::erase_if(snapshot.held, [&](const HeldTask& task) {
      return std::ranges::count(*dry_run.jobs, task.job.result, &SendableResult::result) > 0;
    });
  }
  if (dry_run.adjust) dry_run.adjust(snapshot);
}

}  // namespace

void run_dry(db::Connection& connection, RequestContext& call, const DryRun& dry_run) {
  constexpr std::size_t cache_budget = 256;
  JobCache cache(cache_budget);
  if (!dry_run.jobs) cache.refresh(connection, call.project->options.scheduling);
  const std::vector<JobQueue> given =
      queues_of(dry_run.jobs.value_or(std::vector<SendableResult>{}));

  const GroupContext context{
      connection,
      db::has_host_misc(connection),
      *call.project,
      std::make_shared<const Catalog>(project::read_catalog(connection, *call.project)),
      {dry_run.jobs ? given : cache.queues(), cache.rules(), cache.newest()},
      current_time()};
  Transaction transaction(context);
  transaction.load(std::array{&call}, {recognize(connection, call, dry_run.user, context.now)});
  for (policy::Snapshot* snapshot : transaction.snapshots()) set_stage(dry_run, *snapshot);
  transaction.decide([&](auto applicants) {
    return dry_run.jobs ? allocate(given, dry_run.copies, applicants)
                        : allocate(connection, context.cached, applicants);
  });
  std::move(transaction).finish();
}

}  // namespace allot::rpc
