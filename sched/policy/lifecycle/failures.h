// Telling a job's failure from a host's, and a broken batch from one with some bad jobs. Pure.
#pragma once

#include <span>

#include "model/jobs/credit_rows.h"
#include "model/jobs/workunit.h"

namespace allot::policy {

// Whether the job has failed alike twice, on trusted accounts or on two known ones. One output that
// is too large is enough on a trusted account. Never if a known account has succeeded with it.
[[nodiscard]] bool fails_by_itself(const Workunit& workunit);

// Once the job has its canonical result, the program's failures on other hosts count against those.
void blame_hosts(Workunit& workunit, CreditRows& rows, int full_quota);

inline constexpr std::size_t jobs_that_show_a_batch = 100;

// For the first jobs of a batch of which none is done: how many of them show that it is broken, or
// 0. Those are its first ten if they have all failed, or else nine tenths of its first hundred.
[[nodiscard]] std::size_t failures_that_pause(std::span<const JobStatus> first_jobs);

}  // namespace allot::policy
