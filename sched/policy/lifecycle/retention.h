// When an ended job's rows may go.
#pragma once

#include "model/jobs/workunit.h"

namespace allot::policy {

// A job without an answer can still be retried, and so is kept three times as long.
[[nodiscard]] bool has_been_kept(bool has_answer, TimePoint last_change, Seconds retention,
                                 TimePoint now);

// It has ended, no host has a task of it, and the life cycle has nothing left to do for it.
[[nodiscard]] bool is_at_rest(const Workunit& workunit);

}  // namespace allot::policy
