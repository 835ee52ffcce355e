// What became of a job and of each attempt at it, in words. Pure.
#pragma once

#include <string>
#include <string_view>

#include "db/batches/job_records.h"

namespace allot::project {

// "waiting", "running", "suspended", "done", "failed", "cancelled" or "unknown".
[[nodiscard]] std::string_view state_name(const db::JobRecord& job);

// "running", "suspended", "succeeded", "failed", "invalid", "timed_out", "abandoned" or "aborted".
[[nodiscard]] std::string_view state_name(const db::Attempt& attempt);

// The latest of those in vain which ended as most did, or null. The job's reason gives its cause.
[[nodiscard]] const db::Attempt* telling_attempt(const db::JobRecord& job);

// The next three hold a volunteer's text, and give only characters that are safe on a terminal.

// Its standard error, with a mark where that was cut.
[[nodiscard]] std::string standard_error_of(const db::Attempt& attempt);

// Why it was of no use, with the last line that it printed. Empty if nothing was wrong with it.
[[nodiscard]] std::string cause_of(const db::Attempt& attempt);

// Why it has failed, or what it waits for. Empty if it is done, or runs for the first time.
[[nodiscard]] std::string reason_of(const db::JobRecord& job, bool is_paused = false);

// "its copies do not agree", for the bits of a failed job.
[[nodiscard]] std::string describe_failures(unsigned failures);

}  // namespace allot::project
