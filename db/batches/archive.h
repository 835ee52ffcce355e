// What is left of purged jobs: a few compressed bytes each, in pages of a batch's jobs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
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

void each_archived_job(Connection& connection, int batch,
                       const std::function<void(const JobRecord&)>& visit);

// Those of the batch that have one of these lower-case names, by them.
[[nodiscard]] std::map<std::string, JobRecord> archived_jobs_named(
    Connection& connection, int batch, const std::set<std::string>& names);

// Drops the reasons that quote one of those hosts.
void erase_archived_words_of(Connection& connection, const std::vector<HostId>& hosts);

// The latest of that name. It may have to unpack every page.
[[nodiscard]] std::optional<JobRecord> archived_job(Connection& connection,
                                                    const std::string& name);

[[nodiscard]] std::int64_t archived_jobs_in(Connection& connection, int batch,
                                            std::optional<JobStatus> only = std::nullopt);

// A query for rows of a JobStatus and a count, over the pages that meet the condition.
[[nodiscard]] Sql archived_counts(const Sql& condition);

}  // namespace allot::db
