// The life cycle's reads and writes. Locks are taken in the scheduler's order: hosts, their
// records, results, and workunits last.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "db/core/bulk.h"
#include "model/jobs/app_terms.h"
#include "model/jobs/workunit.h"

namespace allot::db {

// The XML of a job and its results, which no rule needs.
enum class Texts : std::uint8_t { with, without };

// Both go by id, and leave out a job that is gone.
[[nodiscard]] std::vector<Workunit> read_workunits(Connection& connection,
                                                   std::span<const WorkunitId> ids);
[[nodiscard]] std::vector<Workunit> lock_workunits(Connection& connection,
                                                   std::span<const WorkunitId> ids,
                                                   Texts texts = Texts::with);

// Whatever was ready for deletion in these readings, and still is, is marked as deleted.
void note_deleted_files(Connection& connection, std::span<const Workunit> workunits);

// Writes what differs. `after` holds the same jobs, whose new results follow the old ones.
void store_workunits(Connection& connection, std::span<const Workunit> before,
                     std::span<const Workunit> after);

[[nodiscard]] Apps load_app_terms(Connection& connection);
void store_handling(Connection& connection, AppId app, const Handling& handling);

void set_adaptive_replication(Connection& connection, AppId app, bool on);

// A script is proven once it has accepted something. The jobs that it has held up are then retried.
[[nodiscard]] bool is_proven_script(Connection& connection, AppId app, std::string_view digest);
void prove_script(Connection& connection, AppId app, std::string_view digest);

// The batch's oldest unfinished jobs that have an unsent result.
[[nodiscard]] std::vector<WorkunitId> jobs_awaiting_hosts(Connection& connection, int batch,
                                                          std::size_t most);

// What the result wrote to standard error.
[[nodiscard]] std::string task_messages(Connection& connection, ResultId result);

}  // namespace allot::db
