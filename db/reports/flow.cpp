#include "db/reports/flow.h"

#include "db/batches/archive.h"

namespace allot::db {

// No index has the time of a report. The newest results are read, and those just before the newest
// that is in progress, where the work is when a later batch has overtaken it.
std::vector<PastTask> latest_tasks(Connection& connection, AppId app, TimePoint since) {
  const auto of_app = [&](ServerState state) {
    return Sql("FROM result FORCE INDEX (res_app_state) WHERE appid = {} AND server_state = {}",
               app, state);
  };
  const auto front = connection.value<ResultId>(
      Sql("SELECT id {} ORDER BY id DESC LIMIT 1", of_app(ServerState::in_progress)));
  std::vector<PastTask> tasks;
  connection.each(
      Sql("SELECT r.id, r.appid, r.app_version_id, r.outcome, r.validate_state, r.exit_status,"
          " r.hostid, w.id, r.received_time, IF(w.canonical_resultid > 0, {0}, {1})"
          " FROM ((SELECT id {2} ORDER BY id DESC LIMIT 150)"
          " UNION (SELECT id {2} AND id < {3} ORDER BY id DESC LIMIT 150)) latest"
          " STRAIGHT_JOIN result r ON r.id = latest.id STRAIGHT_JOIN workunit w ON w.id = "
          "r.workunitid"
          " WHERE r.received_time >= {4} ORDER BY r.received_time DESC, r.id DESC",
          JobStatus::done, state_of_workunit(), of_app(ServerState::over), front, since),
      [&](Row& row) {
        PastTask& task = tasks.emplace_back();
        Ending& ending = task.ending;
        row.read(ending.result, ending.app, ending.version, ending.outcome, ending.validation,
                 ending.exit_status, task.host, task.job, task.received, task.job_status);
      });
  return tasks;
}

std::map<std::string, std::int64_t> unsent_tasks_of_others(Connection& connection,
                                                           const std::vector<AppId>& except) {
  std::map<std::string, std::int64_t> counts;
  connection.each(Sql("SELECT name, (SELECT COUNT(*) FROM result r WHERE r.appid = a.id"
                      " AND r.server_state = {}) FROM app a WHERE (id IN ({})) IS NOT TRUE",
                      ServerState::unsent, except),
                  [&](Row& row) { row.read(counts[row.get<std::string>()]); });
  std::erase_if(counts, [](const auto& app) { return app.second == 0; });
  return counts;
}

std::optional<TimePoint> queued_since(Connection& connection) {
  const auto time = connection.value<TimePoint>(
      Sql("SELECT MIN((SELECT create_time FROM result r FORCE INDEX (res_app_state) WHERE"
          " r.appid = a.id AND r.server_state = {} LIMIT 1)) FROM app a WHERE NOT deprecated",
          ServerState::unsent));
  return time == TimePoint{} ? std::nullopt : std::optional(time);
}

bool has_task_in_progress(Connection& connection, AppId app) {
  return connection.value<bool>(Sql("SELECT 1 FROM result WHERE server_state = {} {} LIMIT 1",
                                    ServerState::in_progress,
                                    app == AppId{} ? Sql() : Sql("AND appid = {}", app)));
}

bool has_host_called(Connection& connection, TimePoint since) {
  return connection.value<bool>(
      Sql("SELECT 1 FROM host WHERE rpc_time > {} ORDER BY id DESC LIMIT 1", since));
}

std::vector<PausedBatch> paused_batches(Connection& connection) {
  std::vector<PausedBatch> batches;
  connection.each(
      Sql("SELECT b.id, b.name, p.reason FROM allot_pause p JOIN batch b"
          " ON b.id = p.batch_id WHERE p.paused AND b.state = {} ORDER BY b.id DESC LIMIT 10",
          BatchState::in_progress),
      [&](Row& row) {
        PausedBatch& paused = batches.emplace_back();
        row.read(paused.batch.id, paused.batch.name, paused.reason);
      });
  return batches;
}

JobCounts count_jobs(Connection& connection) {
  std::map<JobStatus, std::int64_t> counts;
  connection.each(Sql("SELECT {}, COUNT(*) FROM workunit w GROUP BY 1 UNION ALL"
                      " SELECT {}, COUNT(*) FROM allot_job j LEFT JOIN workunit w ON w.id = j.id"
                      " WHERE w.id IS NULL GROUP BY 1 UNION ALL {}",
                      state_of_workunit(), state_of_purged(), archived_counts(Sql("TRUE"))),
                  [&](Row& row) {
                    std::int64_t& count = counts[row.get<JobStatus>()];
                    count += row.get<std::int64_t>();
                  });
  const auto running = connection.value<std::int64_t>(Sql(
      "SELECT COUNT(DISTINCT w.id) FROM result r STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
      " WHERE r.server_state = {} AND w.error_mask = 0 AND w.canonical_resultid = 0",
      ServerState::in_progress));
  return {std::max<std::int64_t>(0, counts[JobStatus::unfinished] - running), running,
          counts[JobStatus::done], counts[JobStatus::failed]};
}

}  // namespace allot::db
