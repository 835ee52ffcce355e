// Finding and locking sendable jobs, through the `allot_queue` table.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "db/allot/indexing.h"
#include "db/core/connection.h"
#include "model/jobs/sendable_result.h"

namespace allot::db {

// Filed or not. `condition` is on `result r` and `workunit w`, and may end the statement.
[[nodiscard]] std::vector<SendableResult> sendable_jobs(Connection& connection,
                                                        const QueueRules& rules,
                                                        const Sql& index_hint,
                                                        const Sql& condition);
[[nodiscard]] std::vector<SendableResult> unsent_results(Connection& connection,
                                                         const std::vector<WorkunitId>& workunits,
                                                         const QueueRules& rules);

// It takes fewer statements the more of them are `known`, as from least_demands().
[[nodiscard]] std::vector<Bucket> queued_buckets(
    Connection& connection, const std::map<Bucket, SendableResult>& known = {});

// For each bucket, a job with the least of each demand that was ever indexed under it, and nothing
// else.
[[nodiscard]] std::map<Bucket, SendableResult> least_demands(Connection& connection);

// The first entries under a bucket, or those that lie `offset` behind them if they are as urgent.
struct Head {
  Bucket bucket{};
  std::size_t depth = 0;
  std::size_t offset = 0;
};

struct HeadJobs {
  std::vector<SendableResult> jobs;
  std::vector<ResultId> gone;  // Filed, and no longer sendable.
  bool more = false;
};
using Heads = std::map<Bucket, HeadJobs>;

// As they are now. Takes no locks.
[[nodiscard]] Heads read_heads(Connection& connection, const std::vector<Head>& heads,
                               const QueueRules& rules = {});

// Those of the files that a indexed job uses, and the first jobs of any bucket that use one.
// Neither takes locks.
[[nodiscard]] std::set<FileKey> files_with_work(Connection& connection,
                                                const std::vector<FileKey>& files);
[[nodiscard]] std::vector<SendableResult> jobs_using(Connection& connection, FileKey file,
                                                     const JobSearch& search,
                                                     const QueueRules& rules);

// These lock the result and the workunit of each job that they return, and pass over jobs that
// are no longer sendable or that another transaction holds.
[[nodiscard]] std::vector<SendableResult> lock_jobs(Connection& connection,
                                                    const std::vector<ResultId>& ids,
                                                    const QueueRules& rules = {});

struct Found {
  std::vector<SendableResult> jobs;
  bool exhausted = false;  // Another such search would find nothing.
};
[[nodiscard]] Found lock_jobs(Connection& connection, const JobSearch& search,
                              std::vector<ResultId> except, const QueueRules& rules = {});

}  // namespace allot::db
