#include "db/batches/stock_facts.h"

namespace allot::db {
namespace {

// It starts as the description of every batch that Allot has made does.
constexpr std::string_view description_of_created = "allot submit by create_batch";

}  // namespace

BatchFacts facts_of_batch(Connection& connection, int batch) {
  BatchFacts facts;
  connection.each(Sql("SELECT b.state, a.name, b.create_time, CAST(b.expire_time AS SIGNED), "
                      "CAST(b.completion_time AS SIGNED)"
                      " FROM batch b LEFT JOIN app a ON a.id = b.app_id WHERE b.id = {}",
                      batch),
                  [&](Row& row) {
                    row.read(facts.state, facts.app, facts.created, facts.expires, facts.completed);
                  });
  return facts;
}

double credit_of_batch(Connection& connection, int batch) {
  return connection.value<double>(
      Sql("SELECT SUM(canonical_credit) FROM workunit WHERE batch = {} AND canonical_resultid > 0",
          batch));
}

Seconds cpu_time_of_batch(Connection& connection, int batch) {
  return connection.value<Seconds>(Sql("SELECT SUM(cpu_time) FROM result WHERE batch = {}", batch));
}

Batch insert_empty_batch(Connection& connection, UserId owner, AppId app, TimePoint now) {
  Batch batch = insert_batch(connection, "", app, std::string(description_of_created), now);
  batch.owner = owner;
  connection.execute(Sql("UPDATE batch SET user_id = {} WHERE id = {}", owner, batch.id));
  return batch;
}

std::int64_t empty_batches_of(Connection& connection, UserId owner) {
  return connection.value<std::int64_t>(
      Sql("SELECT COUNT(*) FROM batch WHERE user_id = {} AND njobs = 0 AND state <> {}", owner,
          BatchState::retired));
}

void abort_if_empty(Connection& connection, int batch) {
  connection.execute(Sql("UPDATE batch SET state = {} WHERE id = {} AND state = {} AND njobs = 0",
                         BatchState::aborted, batch, BatchState::forming));
}

void set_expiry(Connection& connection, int batch, TimePoint time) {
  connection.execute(Sql("UPDATE batch SET expire_time = {} WHERE id = {}", time, batch));
}

std::map<WorkunitId, std::vector<TaskFacts>> tasks_of_jobs(Connection& connection,
                                                           std::span<const WorkunitId> jobs) {
  std::map<WorkunitId, std::vector<TaskFacts>> tasks;
  connection.each(
      Sql("SELECT w.id, r.id, r.name, r.id = w.canonical_resultid, r.server_state, r.outcome,"
          " r.validate_state, r.exit_status, r.elapsed_time, r.cpu_time FROM workunit w"
          " STRAIGHT_JOIN result r ON r.workunitid = w.id WHERE w.id IN ({}) ORDER BY r.id",
          jobs),
      [&](Row& row) {
        TaskFacts& task = tasks[row.get<WorkunitId>()].emplace_back();
        row.read(task.id, task.name, task.is_canonical, task.state, task.outcome, task.validation,
                 task.exit_status, task.elapsed, task.cpu_time);
      });
  return tasks;
}

Flops speed_of_fleet(Connection& connection, TimePoint since) {
  return connection.value<Flops>(
      Sql("SELECT SUM(p_fpops * p_ncpus * on_frac * active_frac) FROM host"
          " WHERE userid > 0 AND rpc_time >= {} AND p_fpops BETWEEN 1e8 AND 1e11",
          since));
}

StageCounts count_stages(Connection& connection, std::int64_t most) {
  const auto count = [&](const Sql& rows) {
    return connection.value<std::int64_t>(
        Sql("SELECT COUNT(*) FROM (SELECT 1 FROM {} LIMIT {}) waiting", rows, most));
  };
  const Sql jobs("app a STRAIGHT_JOIN workunit w ON w.appid = a.id");
  return {count(Sql("result WHERE server_state = {}", ServerState::unsent)),
          count(Sql("result WHERE server_state = {}", ServerState::in_progress)),
          count(Sql("result WHERE file_delete_state = {}", Stage::ready)),
          count(Sql("{} WHERE w.need_validate = 1", jobs)),
          count(Sql("{} WHERE w.assimilate_state = {}", jobs, Stage::ready)),
          count(Sql("workunit WHERE file_delete_state = {}", Stage::ready))};
}

}  // namespace allot::db
