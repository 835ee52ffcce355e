// The life cycle's transaction.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "daemons/lane.h"
#include "db/allot/backlog.h"
#include "model/jobs/credit_rows.h"
#include "project/results/templates.h"

namespace allot::daemons {

// A job whose slow work is done.
struct Pending {
  Workunit seen;  // As it was read for that work. For a transition its id is enough.
  std::function<void(Workunit&, CreditRows&)> change;  // What is to be done once it is locked.
};

// Locks the jobs, makes their changes and their transitions, and stores those with the credit.
// Returns the jobs as they are now, with their texts, but for those that have had news since they
// were seen.
std::vector<Workunit> commit_jobs(const StepContext& context, project::ResultWriter& writer,
                                  std::span<const Pending> group, db::Need need);

void log_job(const Log& log, const Workunit& workunit, std::string_view what, Level level);

}  // namespace allot::daemons
