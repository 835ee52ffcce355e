#include "db/batches/outcomes.h"

#include "db/batches/archive.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"

namespace allot::db {
namespace {

Sql purged_jobs(int batch) {
  return Sql(
      "FROM allot_job j LEFT JOIN workunit w ON w.id = j.id WHERE j.batch_id = {} AND w.id IS NULL",
      batch);
}

void count_states(Connection& connection, const Sql& query, BatchProgress& progress) {
  connection.each(query, [&](Row& row) {
    const auto state = row.get<JobStatus>();
    const auto count = row.get<std::int64_t>();
    progress.jobs += count;
    if (state == JobStatus::done) progress.done += count;
    if (state == JobStatus::failed) progress.failed += count;
    if (state == JobStatus::cancelled) progress.cancelled += count;
    if (state == JobStatus::unknown) progress.unknown += count;
  });
}

}  // namespace

Sql state_of_workunit() {
  return Sql(
      "CASE WHEN w.canonical_resultid > 0 THEN IF(w.assimilate_state = {}, {}, {})"
      " WHEN w.error_mask & {} THEN {} WHEN w.error_mask > 0 THEN {} ELSE {} END",
      Stage::done, JobStatus::done, JobStatus::unfinished, failure::cancelled, JobStatus::cancelled,
      JobStatus::failed, JobStatus::unfinished);
}

Sql state_of_purged() {
  return Sql("IF(j.state = {}, {}, j.state)", JobStatus::unfinished, JobStatus::unknown);
}

BatchProgress recorded_progress(Connection& connection, int batch) {
  using enum JobStatus;
  Sql query = archived_counts(Sql("batch_id = {}", batch));
  for (const JobStatus state : {unfinished, done, failed, cancelled}) {
    query.add(Sql("SELECT {0}, COUNT(*) FROM allot_job FORCE INDEX (by_state)"
                  " WHERE state = {0} AND batch_id = {1}",
                  state, batch),
              " UNION ALL ");
  }
  BatchProgress progress;
  count_states(connection, query, progress);
  return progress;
}

bool has_job_list(Connection& connection, int batch) {
  return connection.value<bool>(Sql("SELECT 1 FROM allot_job WHERE batch_id = {} LIMIT 1", batch));
}

TimePoint start_of_run(Connection& connection, int batch) {
  return connection.value<TimePoint>(
      Sql("SELECT GREATEST(IFNULL((SELECT MIN(NULLIF(sent_time, 0)) FROM (SELECT sent_time"
          " FROM result FORCE INDEX (res_batch) WHERE batch = {0} ORDER BY id LIMIT 100) f), 0),"
          " (SELECT create_time FROM workunit FORCE INDEX (wu_batch) WHERE batch = {0}"
          " ORDER BY id DESC LIMIT 1))",
          batch));
}

bool has_recorded_job(Connection& connection, int batch, JobStatus state) {
  return connection.value<bool>(Sql(
      "SELECT 1 FROM allot_job FORCE INDEX (by_state) WHERE state = {} AND batch_id = {} LIMIT 1",
      state, batch));
}

// A submission may be adding jobs, which `njobs` then counts before this can see them.
void complete_if_ended(Connection& connection, int batch, TimePoint now) {
  if (has_recorded_job(connection, batch, JobStatus::unfinished) ||
      connection.value<BatchState>(Sql("SELECT state FROM batch WHERE id = {}", batch)) !=
          BatchState::in_progress) {
    return;
  }
  const BatchProgress at = batch_progress(connection, batch);
  if (at.ended() < at.jobs) return;
  connection.execute(
      Sql("UPDATE batch SET state = {}, completion_time = {}, fraction_done = {}, nerror_jobs = {}"
          " WHERE id = {} AND state = {} AND njobs <= {}",
          BatchState::complete, now,
          static_cast<double>(at.done) / std::max(1.0, static_cast<double>(at.jobs)),
          at.failed + at.cancelled, batch, BatchState::in_progress, at.jobs));
}

BatchProgress batch_progress(Connection& connection, int batch) {
  // Read first, so that a submission in between does not look like a purge.
  const auto listed = connection.value<std::int64_t>(
      Sql("SELECT COUNT(*) + (SELECT IFNULL(SUM(done + failed + cancelled), 0) FROM allot_archive"
          " WHERE batch_id = {0}) FROM allot_job WHERE batch_id = {0}",
          batch));
  const auto submitted =
      connection.value<std::int64_t>(Sql("SELECT njobs FROM batch WHERE id = {}", batch));
  BatchProgress progress;
  const Sql present(
      "SELECT {}, COUNT(*) FROM workunit w WHERE w.batch = {} GROUP BY 1 UNION ALL {}",
      state_of_workunit(), batch, archived_counts(Sql("batch_id = {}", batch)));
  count_states(connection, present, progress);
  if (progress.jobs < listed) {
    count_states(connection,
                 Sql("{} UNION ALL SELECT {}, COUNT(*) {} GROUP BY 1", present, state_of_purged(),
                     purged_jobs(batch)),
                 progress = {});
  }
  progress.unknown += std::max<std::int64_t>(0, submitted - progress.jobs);
  progress.jobs = std::max(progress.jobs, submitted);
  return progress;
}

std::set<int> record_outcomes(Connection& connection, std::span<const WorkunitId> jobs) {
  std::vector<RowChange> ended;
  std::vector<WorkunitId> outside_batches;
  std::set<int> batches;
  connection.each(
      Sql("SELECT j.id, j.batch_id, {0}, IFNULL(c.received_time, UNIX_TIMESTAMP()), c.hostid,"
          " IFNULL(v.version_num, c.app_version_num), c.elapsed_time FROM allot_job j FORCE INDEX "
          "(PRIMARY)"
          " LEFT JOIN workunit w ON w.id = j.id LEFT JOIN result c ON c.id = w.canonical_resultid"
          " LEFT JOIN app_version v ON v.id = c.app_version_id"
          " WHERE j.id IN ({1}) AND j.state = {2} AND ({0} <> {2} OR (w.id IS NULL AND j.batch_id "
          "= 0))",
          state_of_workunit(), jobs, JobStatus::unfinished),
      [&](Row& row) {
        const auto id = row.get<WorkunitId>();
        const int batch = row.get<int>();
        if (batch == 0) {
          outside_batches.push_back(id);
          return;
        }
        const auto state = row.get<JobStatus>();
        const auto time = row.get<TimePoint>();
        ended.push_back({number(id),
                         {{"state", state},
                          {"ended", state == JobStatus::cancelled ? TimePoint{} : time},
                          {"host_id", row.get<HostId>()},
                          {"version_num", row.get<int>()},
                          {"run_seconds", row.get<Seconds>()}}});
        batches.insert(batch);
      });
  update_rows(connection, "allot_job", ended);
  if (!outside_batches.empty())
    connection.execute(Sql("DELETE FROM allot_job WHERE id IN ({})", outside_batches));
  return batches;
}

void record_answers(Connection& connection, std::span<const Workunit> jobs) {
  std::vector<RowChange> rows;
  for (const Workunit& job : jobs) {
    if (job.kept.files < 0) continue;
    rows.push_back(
        {number(job.id), {{"answer_files", job.kept.files}, {"answer_bytes", job.kept.bytes}}});
  }
  update_rows(connection, "allot_job", rows);
}

void record_batch_outcome(Connection& connection, int batch, TimePoint now) {
  in_batches(connection.column<WorkunitId>(
                 Sql("SELECT j.id FROM allot_job j STRAIGHT_JOIN workunit w ON w.id = j.id"
                     " WHERE j.state = {0} AND j.batch_id = {1} AND {2} <> {0}",
                     JobStatus::unfinished, batch, state_of_workunit())),
             [&](auto some) { record_outcomes(connection, some); });
  complete_if_ended(connection, batch, now);
}

void sweep_outcomes(Connection& connection, TimePoint now) {
  constexpr std::size_t jobs_per_sweep = 5000;
  constexpr std::string_view cursor = "outcomes_swept_up_to";
  const auto from = static_cast<std::int64_t>(read_state(connection, cursor));
  const auto jobs = connection.column<WorkunitId>(
      Sql("SELECT id FROM allot_job FORCE INDEX (by_state) WHERE state = {0}"
          " AND (batch_id > {1} OR (batch_id = {1} AND id > {2})) ORDER BY batch_id, id LIMIT {3}",
          JobStatus::unfinished,
          connection.value<int>(Sql("SELECT batch_id FROM allot_job WHERE id = {}", from)), from,
          jobs_per_sweep));
  in_batches(jobs, [&](auto some) {
    for (const int batch : record_outcomes(connection, some))
      complete_if_ended(connection, batch, now);
  });
  // A server may have died between a batch's last job and its completion.
  for (const int batch : connection.column<int>(
           Sql("SELECT id FROM batch b WHERE state = {} AND description LIKE 'allot submit %' AND "
               "NOT EXISTS"
               " (SELECT 1 FROM allot_job j WHERE j.state = {} AND j.batch_id = b.id) LIMIT 20",
               BatchState::in_progress, JobStatus::unfinished))) {
    complete_if_ended(connection, batch, now);
  }
  const std::int64_t to = jobs.size() == jobs_per_sweep ? number(jobs.back()) : 0;
  if (to != from) write_state(connection, cursor, static_cast<double>(to));
}

}  // namespace allot::db
