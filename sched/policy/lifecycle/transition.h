// What follows from the states of a job's results: the stock transitioner's rules. Pure.
#pragma once

#include "model/jobs/credit_rows.h"
#include "model/jobs/workunit.h"

namespace allot::policy {

struct TransitionRules {
  int daily_quota = 0;
  Seconds delete_delay{};
  bool keep_redundancy_class = false;
  int retry_priority = 0;
  int timeout_priority = 0;
};

// Times results out, fails the job or adds results, and says what is ready for validation,
// assimilation and deletion. New results have a name and no text. A second call at the same time
// changes nothing, and `transition_time` ends up in the future.
void transition(Workunit& workunit, CreditRows& rows, const TransitionRules& rules, TimePoint now);

// Their names go on from those of the results that the job has.
void add_results(Workunit& workunit, int count, int priority);

// When to look again at an unfinished job of which no result is running.
[[nodiscard]] TimePoint idle_until(const Workunit& workunit, TimePoint now);

}  // namespace allot::policy
