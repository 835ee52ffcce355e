// Taking jobs out of the database, for good or to put new workunits in their place.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "db/batches/batches.h"

namespace allot::db {

[[nodiscard]] std::vector<WorkunitId> jobs_of_batch(Connection& connection, int batch);

// The failed and cancelled ones, and if asked the unfinished ones too.
[[nodiscard]] std::vector<WorkunitId> jobs_without_answer(Connection& connection, int batch,
                                                          bool unfinished_too);

// Each of `jobs` replaces the locked workunit with its id, and gets a new one. The results that the
// old one has sent are kept as its earlier attempts. It must be called inside a transaction.
void replace_jobs(Connection& connection, const std::vector<NewJob>& jobs, TimePoint now);

// Visits the text and the output template of every workunit outside the batch.
void each_other_job(
    Connection& connection, int batch,
    const std::function<void(const std::string& xml, const std::string& outputs)>& visit);

// Removes what our own tables know of them.
void forget_jobs(Connection& connection, std::span<const WorkunitId> jobs);

// Removes all their rows. It must be called inside a transaction.
void drop_jobs(Connection& connection, std::span<const WorkunitId> jobs);

// Both commit. The second removes what is known of purged jobs too.
void remove_jobs(Connection& connection, std::span<const WorkunitId> jobs);
void remove_batch(Connection& connection, int batch);

// As remove_batch(), but the batch's own row stays, and says that it is retired.
void retire_batch(Connection& connection, const Batch& batch);

// Whether another batch has the same name.
[[nodiscard]] bool has_namesake(Connection& connection, const Batch& batch);

}  // namespace allot::db
