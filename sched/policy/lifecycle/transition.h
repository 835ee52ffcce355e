// What follows from the states of a job's copies: the stock transitioner's rules. Pure.
#pragma once

#include "model/jobs/workunit.h"

namespace allot::life {

struct Rules {
  int daily_quota = 0;
  Seconds delete_delay{};
  bool keep_redundancy_class = false;
  int retry_priority = 0;
  int timeout_priority = 0;
};

// Times copies out, fails the job or adds copies, and says what is ready for validation,
// assimilation and deletion. New copies have a name and no text. A second call at the same time
// changes nothing, and `next_look` ends up in the future.
void transition(Work& work, Ledger& ledger, const Rules& rules, TimePoint now);

// When to look again at an unfinished job of which no copy is running.
[[nodiscard]] TimePoint idle_until(const Work& work, TimePoint now);

}  // namespace allot::life
