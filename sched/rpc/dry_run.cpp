#include "rpc/dry_run.h"

#include <array>

#include "base/clock.h"
#include "db/core/schema.h"
#include "project/catalog.h"
#include "rpc/jobs/job_cache.h"
#include "rpc/transaction.h"

namespace allot::rpc {

void rehearse(db::Connection& connection, Call& call, const Rehearsal& rehearsal) {
  constexpr std::size_t index_budget = 256;
  JobIndex index(index_budget);
  if (!rehearsal.jobs) index.refresh(connection, call.project->options.scheduling);
  const std::vector<JobQueue> given = queues_of(rehearsal.jobs.value_or(std::vector<Job>{}));

  serve_group({connection,
               db::has_host_misc(connection),
               *call.project,
               std::make_shared<const Catalog>(project::read_catalog(connection, *call.project)),
               {rehearsal.jobs ? given : index.queues(), index.rules(), index.newest()},
               current_time(),
               &rehearsal},
              std::array{&call});
}

}  // namespace allot::rpc
