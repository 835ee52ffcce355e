// Jobs as their submitter sees them: added, counted and cancelled in named batches.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/connection.h"
#include "db/life_records.h"

namespace allot::db {

struct NewJob {
  life::Work work;  // With its copies, and no ids.
  Job figures;      // For the demands and the pinned version.
};

// Inserts the workunits with their unsent results. Throws Error::duplicate_key for a taken name.
void insert_jobs(Connection& connection, const std::vector<NewJob>& jobs, TimePoint now);

[[nodiscard]] std::vector<WorkunitId> jobs_named(Connection& connection,
                                                 std::span<const std::string> names);

struct Batch {
  int id = 0;
  std::string name;
  bool announced = false;  // Whether its submitter has been told that it exists.
};

// The newest of that name.
[[nodiscard]] std::optional<Batch> find_batch(Connection& connection, const std::string& name);
[[nodiscard]] std::optional<Batch> find_unannounced_batch(Connection& connection,
                                                          const std::string& description);
[[nodiscard]] std::string batch_name(Connection& connection, int batch);
[[nodiscard]] std::vector<Batch> newest_batches(Connection& connection, std::size_t most);

[[nodiscard]] Batch insert_batch(Connection& connection, const std::string& name, AppId app,
                                 const std::string& description, TimePoint now);
void count_into_batch(Connection& connection, int batch, std::size_t jobs);
void announce_batch(Connection& connection, int batch);

struct BatchProgress {
  std::int64_t jobs = 0;
  std::int64_t done = 0;  // With an answer, and assimilated.
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;

  [[nodiscard]] std::int64_t ended() const { return done + failed + cancelled; }
};

[[nodiscard]] BatchProgress batch_progress(Connection& connection, int batch);
[[nodiscard]] std::vector<WorkunitId> failed_jobs(Connection& connection, int batch);

// Both spare a job that has ended, and return how many had not.
std::size_t cancel_jobs(Connection& connection, std::span<const WorkunitId> jobs, TimePoint now);
std::size_t cancel_batch(Connection& connection, int batch, TimePoint now);

}  // namespace allot::db
