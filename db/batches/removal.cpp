#include "db/batches/removal.h"

#include "db/allot/backlog.h"
#include "db/allot/indexing.h"
#include "db/core/bulk.h"

namespace allot::db {
namespace {

constexpr int retired_batches_kept = 1000;  // Of each owner.

// In the scheduler's order of locks.
void delete_workunits(Connection& connection, std::span<const WorkunitId> jobs) {
  const auto results =
      connection.column<ResultId>(Sql("SELECT id FROM result WHERE workunitid IN ({})", jobs));
  connection.execute(Sql("DELETE FROM result WHERE id IN ({})", results));
  unindex_jobs(connection, results);
  unindex_inputs(connection, results);
  connection.execute(Sql("DELETE FROM workunit WHERE id IN ({})", jobs));
  end_postponement(connection, jobs);
}

void clear_batch(Connection& connection, int batch, const Sql& last_step) {
  in_batches(
      connection.column<WorkunitId>(Sql("SELECT id FROM allot_job WHERE batch_id = {}", batch)),
      [&](auto purged) { remove_jobs(connection, purged); });
  Transaction transaction(connection);
  connection.execute(Sql("DELETE FROM allot_archive WHERE batch_id = {}", batch));
  connection.execute(Sql("DELETE FROM allot_outlook WHERE batch_id = {}", batch));
  connection.execute(Sql("DELETE FROM allot_pause WHERE batch_id = {}", batch));
  connection.execute(Sql("DELETE FROM allot_batch_class WHERE batch_id = {}", batch));
  connection.execute(Sql("DELETE FROM allot_batch_use WHERE batch_id = {}", batch));
  connection.execute(last_step);
  transaction.commit();
}

}  // namespace

void forget_jobs(Connection& connection, std::span<const WorkunitId> jobs) {
  const auto positions =
      connection.column<std::int64_t>(Sql("SELECT position FROM allot_job WHERE id IN ({})", jobs));
  connection.execute(Sql("DELETE FROM allot_job_source WHERE position IN ({})", positions));
  connection.execute(Sql("DELETE FROM allot_attempt WHERE position IN ({})", positions));
  connection.execute(Sql("DELETE FROM allot_job WHERE id IN ({})", jobs));
}

std::vector<WorkunitId> jobs_of_batch(Connection& connection, int batch) {
  return connection.column<WorkunitId>(
      Sql("SELECT id FROM workunit WHERE batch = {} ORDER BY id", batch));
}

std::vector<WorkunitId> jobs_without_answer(Connection& connection, int batch,
                                            bool unfinished_too) {
  return connection.column<WorkunitId>(
      Sql("SELECT id FROM workunit WHERE batch = {} AND canonical_resultid = 0"
          " AND ({} OR error_mask <> 0) ORDER BY id",
          batch, unfinished_too));
}

void replace_jobs(Connection& connection, const std::vector<NewJob>& jobs, TimePoint now) {
  std::vector<WorkunitId> ids;
  ids.reserve(jobs.size());
  for (const NewJob& job : jobs) ids.push_back(job.workunit.id);
  connection.execute(
      Sql("INSERT INTO allot_attempt SELECT IFNULL(j.position, r.workunitid), r.id, r.name, hostid,"
          " IFNULL(v.version_num, app_version_num), sent_time, report_deadline, received_time,"
          " IF(server_state = {}, outcome, {}), validate_state, exit_status, elapsed_time,"
          " stderr_out FROM result r FORCE INDEX (res_wuid)"
          " LEFT JOIN allot_job j ON j.id = r.workunitid"
          " LEFT JOIN app_version v ON v.id = r.app_version_id"
          " WHERE r.workunitid IN ({}) AND r.hostid > 0 AND r.batch <> 0",
          ServerState::over, Outcome::not_needed, ids));
  delete_workunits(connection, ids);
  connection.execute(Sql("DELETE FROM allot_job WHERE id IN ({})", ids));
  insert_jobs(connection, jobs, now);
}

void each_other_job(Connection& connection, int batch,
                    const std::function<void(const std::string&, const std::string&)>& visit) {
  for (WorkunitId last{}, before{-1}; std::exchange(before, last) != last;) {
    connection.each(Sql("SELECT id, xml_doc, result_template_file FROM workunit FORCE INDEX"
                        " (PRIMARY) WHERE id > {} AND batch <> {} ORDER BY id LIMIT 2000",
                        last, batch),
                    [&](Row& row) {
                      std::string xml;
                      std::string outputs;
                      row.read(last, xml, outputs);
                      visit(xml, outputs);
                    });
  }
}

void drop_jobs(Connection& connection, std::span<const WorkunitId> jobs) {
  delete_workunits(connection, jobs);
  forget_jobs(connection, jobs);
}

void remove_jobs(Connection& connection, std::span<const WorkunitId> jobs) {
  Transaction transaction(connection);
  drop_jobs(connection, jobs);
  transaction.commit();
}

void remove_batch(Connection& connection, int batch) {
  clear_batch(connection, batch, Sql("DELETE FROM batch WHERE id = {}", batch));
}

void retire_batch(Connection& connection, const Batch& batch) {
  clear_batch(connection, batch.id,
              Sql("UPDATE batch SET state = {}, njobs = 0, nerror_jobs = 0 WHERE id = {}",
                  BatchState::retired, batch.id));
  // No quota bounds these rows.
  const auto oldest =
      connection.column<int>(Sql("SELECT id FROM batch WHERE user_id = {} AND state = {} AND njobs "
                                 "= 0 ORDER BY id DESC LIMIT {}, 100",
                                 batch.owner, BatchState::retired, retired_batches_kept));
  connection.execute(Sql("DELETE FROM batch WHERE id IN ({}) AND id <> {} AND state = {}", oldest,
                         batch.id, BatchState::retired));
}

bool has_namesake(Connection& connection, const Batch& batch) {
  return connection.value<bool>(
      Sql("SELECT 1 FROM batch WHERE name = {} AND id <> {} LIMIT 1", batch.name, batch.id));
}

}  // namespace allot::db
