// Jobs as their submitter sees them: added, counted and cancelled in named batches.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/batches/outcomes.h"
#include "db/core/connection.h"
#include "model/jobs/workunit.h"

namespace allot::db {

struct NewJob {
  Workunit workunit;       // With its results, and no ids.
  SendableResult figures;  // For the demands and the pinned version.
  std::string input;       // These two are as in a JobRecord.
  std::string row;
  std::int64_t position = 0;  // These three are carried over by a retry.
  std::string keywords;
  double opaque = 0;
};

// Inserts the workunits with their unsent results. Throws Error::duplicate_key for a taken name.
void insert_jobs(Connection& connection, const std::vector<NewJob>& jobs, TimePoint now);

[[nodiscard]] std::vector<WorkunitId> jobs_named(Connection& connection,
                                                 std::span<const std::string> names);

// By the lower-case name. The quorum and the results are as they were submitted.
[[nodiscard]] std::map<std::string, NewJob> submitted_jobs(Connection& connection,
                                                           std::span<const std::string> names);

struct Batch {
  int id = 0;
  std::string name;
  bool announced = false;  // Whether its submitter has been told that it exists.
  UserId owner{};

  // The stock tools can give jobs a batch number that has no row, and so no name.
  [[nodiscard]] std::string title() const { return name.empty() ? std::to_string(id) : name; }
};

// The newest of that name.
[[nodiscard]] std::optional<Batch> find_batch(Connection& connection, const std::string& name);
[[nodiscard]] std::optional<Batch> find_described_batch(Connection& connection,
                                                        const std::string& description,
                                                        bool announced_too);
[[nodiscard]] std::optional<Batch> batch_with_id(Connection& connection, int id);
// By its name, or else by its number.
[[nodiscard]] std::optional<Batch> batch_titled(Connection& connection, const std::string& title);

[[nodiscard]] std::string batch_name(Connection& connection, int batch);

// This and the next leave out those that are retired.
[[nodiscard]] std::vector<Batch> newest_batches(Connection& connection, std::size_t most);

// The newest with ids below `before` that have that owner, and whose names start with `prefix`.
[[nodiscard]] std::vector<Batch> newest_batches_of(Connection& connection, UserId owner,
                                                   const std::string& prefix, int before,
                                                   std::size_t most);

[[nodiscard]] std::optional<Batch> batch_holding(Connection& connection, WorkunitId job);

// Of those jobs, and of the jobs of those batches.
[[nodiscard]] std::vector<AppId> apps_of(Connection& connection, const std::vector<Batch>& batches,
                                         const std::vector<WorkunitId>& jobs);

[[nodiscard]] Batch insert_batch(Connection& connection, const std::string& name, AppId app,
                                 const std::string& description, TimePoint now);
void rename_batch(Connection& connection, int batch, const std::string& name);

// Drops what is remembered of purged jobs of those names, which are to run again. Returns how many
// there were.
std::size_t forget_purged_jobs(Connection& connection, int batch,
                               std::span<const std::string> names);

void count_into_batch(Connection& connection, int batch, std::size_t jobs);

// Marks it as in progress, if it is new or has got more jobs.
void announce_batch(Connection& connection, int batch, bool has_grown);

// A mark, in a submission's transaction, by which anybody can tell later that its files are needed.
// Asking waits for a transaction that is still open.
void note_committed_files(Connection& connection, const std::string& token);
[[nodiscard]] bool has_committed_files(Connection& connection, const std::string& token);
void forget_committed_files(Connection& connection, const std::string& token);

// Whether one of its jobs was submitted for trusted accounts only.
[[nodiscard]] bool is_trusted_only(Connection& connection, int batch);

// Both spare a job that has ended, and return how many had not.
std::size_t cancel_and_commit(Connection& connection, const std::vector<WorkunitId>& jobs,
                              TimePoint now);
std::size_t cancel_batch(Connection& connection, int batch, TimePoint now);

}  // namespace allot::db
