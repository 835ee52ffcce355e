#include "rpc/dry_run.h"

#include <array>

#include "base/clock.h"
#include "db/core/schema.h"
#include "project/catalog.h"
#include "rpc/jobs/job_cache.h"
#include "rpc/transaction.h"

namespace allot::rpc {

void run_dry(db::Connection& connection, RequestContext& call, const DryRun& dry_run) {
  constexpr std::size_t cache_budget = 256;
  JobCache cache(cache_budget);
  if (!dry_run.jobs) cache.refresh(connection, call.project->options.scheduling);
  const std::vector<JobQueue> given =
      queues_of(dry_run.jobs.value_or(std::vector<SendableResult>{}));

  serve_group({connection,
               db::has_host_misc(connection),
               *call.project,
               std::make_shared<const Catalog>(project::read_catalog(connection, *call.project)),
               {dry_run.jobs ? given : cache.queues(), cache.rules(), cache.newest()},
               current_time(),
               &dry_run},
              std::array{&call});
}

}  // namespace allot::rpc
