// What is left of purged jobs: a few compressed bytes each, in pages of a batch's jobs.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/batches/job_records.h"

namespace allot::db {

// Both must be called in a transaction, under the batch's lease. `ended` is when the last one did.
void archive_jobs(Connection& connection, int batch, std::vector<JobRecord> jobs, bool trusted_only,
                  TimePoint ended);
void unarchive_jobs(Connection& connection, int batch, std::span<const std::int64_t> positions);

// The first few hundred with positions after `from` and up to `to`, in that order.
[[nodiscard]] std::vector<JobRecord> next_archived_jobs(Connection& connection, int batch,
                                                        std::optional<JobStatus> only,
                                                        std::int64_t from, std::int64_t to);

// All the batch's, by their lower-case names and without their inputs and rows.
[[nodiscard]] std::map<std::string, JobRecord> archived_jobs_by_name(Connection& connection,
                                                                     int batch);

// The latest of that name. It may have to unpack every page.
[[nodiscard]] std::optional<JobRecord> archived_job(Connection& connection,
                                                    const std::string& name);

[[nodiscard]] std::int64_t archived_jobs_in(Connection& connection, int batch,
                                            std::optional<JobStatus> only = std::nullopt);

// A query for rows of a JobStatus and a count, over the pages that meet the condition.
[[nodiscard]] Sql archived_counts(const Sql& condition);

}  // namespace allot::db
