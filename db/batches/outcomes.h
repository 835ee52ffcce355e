// How the jobs of a batch have ended. That is kept in `allot_job`, and so outlives the workunits.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/jobs/workunit.h"

namespace allot::db {

// The numbers are those of the stock `batch.state`.
enum class BatchState : std::uint8_t {
  forming = 0,
  in_progress = 1,
  complete = 2,
  aborted = 3,
  retired = 4
};

struct BatchProgress {
  std::int64_t jobs = 0;
  std::int64_t done = 0;  // With an answer, and assimilated.
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;
  std::int64_t unknown = 0;  // Purged before anybody had noted how they ended.

  [[nodiscard]] std::int64_t ended() const { return done + failed + cancelled + unknown; }
};

[[nodiscard]] BatchProgress batch_progress(Connection& connection, int batch);

// The JobStatus of `workunit w`.
[[nodiscard]] Sql state_of_workunit();

// That of `allot_job j`, whose workunit is gone.
[[nodiscard]] Sql state_of_purged();

// Both go by what has been noted, and so read an index alone.
[[nodiscard]] BatchProgress recorded_progress(Connection& connection, int batch);
[[nodiscard]] bool has_recorded_job(Connection& connection, int batch, JobStatus state);

// Whether `allot_job` lists any job of the batch.
[[nodiscard]] bool has_job_list(Connection& connection, int batch);

// When its first task went out, or when it last got jobs, as by a retry.
[[nodiscard]] TimePoint start_of_run(Connection& connection, int batch);

// Two transactions that end a batch's last jobs each see the other's as unfinished. So this must
// follow their commits.
void complete_if_ended(Connection& connection, int batch, TimePoint now);

// Notes how those of the jobs have ended that have. Returns their batches, which may now be
// complete.
std::set<int> record_outcomes(Connection& connection, std::span<const WorkunitId> jobs);
void record_answers(Connection& connection, std::span<const Workunit> jobs);

// The same for a whole batch, and for the next few thousand of all unfinished jobs. The stock
// daemons end jobs without telling us.
void record_batch_outcome(Connection& connection, int batch, TimePoint now);
void sweep_outcomes(Connection& connection, TimePoint now);

}  // namespace allot::db
