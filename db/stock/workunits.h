// Changes to a job that several parts of the server make. Each is written here alone.
#pragma once

#include <span>

#include "db/core/bulk.h"
#include "model/jobs/workunit.h"

namespace allot::db {

// The row of a result that is ready to send.
[[nodiscard]] Cells unsent_result(const Workunit& workunit, const Result& result, TimePoint now);

// Ends those of the results that have not been sent, as not needed.
void retire_unsent(Connection& connection, std::span<const ResultId> results);

// Cancels or fails the jobs that have not ended, and returns how many those were. It must be called
// inside a transaction.
std::size_t end_jobs(Connection& connection, std::span<const WorkunitId> jobs, unsigned error_mask,
                     TimePoint now);

struct MoreResults {
  WorkunitId workunit{};
  int target_nresults = 0;  // Neither is ever lowered.
  int min_quorum = 0;
};

// The next transition, which is made due, adds the results.
void raise_target_nresults(Connection& connection, std::span<const MoreResults> jobs,
                           TimePoint now);

}  // namespace allot::db
