#include "db/batches/pauses.h"

#include "db/allot/indexing.h"
#include "db/allot/queue.h"
#include "db/batches/archive.h"

namespace allot::db {

std::vector<JobStatus> first_outcomes(Connection& connection, int batch, std::size_t most) {
  if (has_recorded_job(connection, batch, JobStatus::done) ||
      archived_jobs_in(connection, batch, JobStatus::done) > 0)
    return {};
  return connection.column<JobStatus>(
      Sql("SELECT state FROM allot_job FORCE INDEX (by_age) WHERE batch_id = {} AND state <> {}"
          " ORDER BY id LIMIT {}",
          batch, JobStatus::cancelled, most));
}

bool pause_batch(Connection& connection, int batch, const std::string& reason) {
  if (reason_for_pause(connection, batch) ||
      !has_recorded_job(connection, batch, JobStatus::unfinished)) {
    return false;
  }
  connection.execute(Sql("REPLACE INTO allot_pause VALUES ({}, TRUE, 0, {})", batch, reason));
  return true;
}

bool resume_batch(Connection& connection, int batch) {
  return connection.execute(Sql("UPDATE allot_pause SET paused = FALSE, aligned_up_to = 0"
                                " WHERE batch_id = {} AND paused",
                                batch)) > 0;
}

std::optional<std::string> reason_for_pause(Connection& connection, int batch) {
  const auto reasons = connection.column<std::string>(
      Sql("SELECT reason FROM allot_pause WHERE batch_id = {} AND paused", batch));
  return reasons.empty() ? std::nullopt : std::optional(reasons.front());
}

std::vector<int> batches_to_align(Connection& connection) {
  return connection.column<int>(
      Sql("SELECT batch_id FROM allot_pause p WHERE NOT paused OR aligned_up_to <"
          " (SELECT id FROM result FORCE INDEX (res_batch) WHERE batch = p.batch_id"
          " ORDER BY id DESC LIMIT 1)"));
}

bool align_results(Connection& connection, int batch, const QueueRules& rules) {
  constexpr std::size_t results_per_step = 2000;
  Transaction transaction(connection);
  std::optional<bool> paused;
  ResultId cursor{};
  connection.each(
      Sql("SELECT paused, aligned_up_to FROM allot_pause WHERE batch_id = {} FOR UPDATE", batch),
      [&](Row& row) { row.read(paused.emplace(), cursor); });
  if (!paused) return false;

  const auto results =
      connection.column<ResultId>(Sql("SELECT id FROM result FORCE INDEX (res_batch)"
                                      " WHERE batch = {} AND id > {} ORDER BY id LIMIT {}",
                                      batch, cursor, results_per_step));
  if (results.empty()) {
    connection.execute(Sql("DELETE FROM allot_pause WHERE batch_id = {} AND NOT paused", batch));
    transaction.commit();
    return false;
  }
  using enum ServerState;
  connection.execute(
      Sql("UPDATE result SET server_state = {} WHERE id IN ({}) AND server_state + 0 = {}",
          *paused ? inactive : unsent, results, *paused ? unsent : inactive));
  if (*paused) {
    unindex_jobs(connection, results);
    unindex_inputs(connection, results);
  } else {
    index_jobs(connection, sendable_jobs(connection, rules, Sql("FORCE INDEX (PRIMARY)"),
                                         Sql("r.id IN ({})", results)));
  }
  connection.execute(
      Sql("UPDATE allot_pause SET aligned_up_to = {} WHERE batch_id = {}", results.back(), batch));
  transaction.commit();
  return true;
}

}  // namespace allot::db
