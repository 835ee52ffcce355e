// Finding and locking sendable jobs, through the `allot_queue` table.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "db/connection.h"
#include "model/job.h"

namespace allot::db {

[[nodiscard]] ResultId newest_result(Connection& connection);

// Files the results created since the last call by any server, up to `newest`. Does a bounded
// amount of work, and returns false if some are left.
bool file_new_jobs(Connection& connection, ResultId newest);

// Files up to a thousand sendable results that are not in the queue, and says whether there were
// any. It reads the whole queue, so it is for when that is short.
bool file_missed_jobs(Connection& connection);

// Makes the next stretch of the queue agree with the stock tables, round and round. This catches
// what other programs have sent, cancelled or changed.
void reconcile_queue(Connection& connection);

// Puts each job under its kind and priority, wherever it was before.
void file_jobs(Connection& connection, std::span<const Job> jobs);
void unfile_jobs(Connection& connection, const std::vector<ResultId>& results);

[[nodiscard]] std::vector<Kind> queued_kinds(Connection& connection);

// For each kind, a job with the least of each demand that was ever filed under it, and nothing
// else.
[[nodiscard]] std::map<Kind, Job> least_demands(Connection& connection);

// The first sendable jobs filed under each kind, as they are now. Takes no locks.
[[nodiscard]] std::map<Kind, std::vector<Job>> read_heads(Connection& connection,
                                                          const std::vector<Kind>& kinds,
                                                          std::size_t depth);

// These lock the result and the workunit of each job that they return, and pass over jobs that
// are no longer sendable or that another transaction holds.
[[nodiscard]] std::vector<Job> lock_jobs(Connection& connection, const std::vector<ResultId>& ids);

struct Found {
  std::vector<Job> jobs;
  bool exhausted = false;  // Another such search would find nothing.
};
[[nodiscard]] Found lock_jobs(Connection& connection, const JobSearch& search,
                              std::vector<ResultId> except);

}  // namespace allot::db
