// What BOINC's submission calls report, beyond an overview and the records of jobs.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "db/batches/batches.h"

namespace allot::db {

struct BatchFacts {
  BatchState state{};
  std::string app;
  TimePoint created;
  TimePoint expires;
  TimePoint completed;
};

[[nodiscard]] BatchFacts facts_of_batch(Connection& connection, int batch);

// Both leave out the jobs that have been purged.
[[nodiscard]] double credit_of_batch(Connection& connection, int batch);
[[nodiscard]] Seconds cpu_time_of_batch(Connection& connection, int batch);

// It has no jobs yet, and so is forming. It must be called inside a transaction.
[[nodiscard]] Batch insert_empty_batch(Connection& connection, UserId owner, AppId app,
                                       TimePoint now);
[[nodiscard]] std::int64_t empty_batches_of(Connection& connection, UserId owner);
void abort_if_empty(Connection& connection, int batch);
void set_expiry(Connection& connection, int batch, TimePoint time);

struct TaskFacts {
  ResultId id{};
  std::string name;
  bool is_canonical = false;
  ServerState state{};
  Outcome outcome{};
  Validation validation{};
  int exit_status = 0;
  Seconds elapsed{};
  Seconds cpu_time{};
};

// The oldest first.
[[nodiscard]] std::map<WorkunitId, std::vector<TaskFacts>> tasks_of_jobs(
    Connection& connection, std::span<const WorkunitId> jobs);

// Of all the CPUs of the hosts that have called since then, for the share of time that they
// compute.
[[nodiscard]] Flops speed_of_fleet(Connection& connection, TimePoint since);

// Tasks, and jobs that wait for the life cycle. Each count stops at `most`.
struct StageCounts {
  std::int64_t unsent = 0;
  std::int64_t in_progress = 0;
  std::int64_t tasks_to_delete = 0;
  std::int64_t to_validate = 0;
  std::int64_t to_assimilate = 0;
  std::int64_t to_delete = 0;
};

[[nodiscard]] StageCounts count_stages(Connection& connection, std::int64_t most);

}  // namespace allot::db
