#include "db/allot/fleet_use.h"

#include <algorithm>

#include "db/batches/outcomes.h"
#include "db/batches/outlooks.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"
#include "model/jobs/states.h"

namespace allot::db {
namespace {

constexpr std::string_view next_count_state = "fleet_use_due";
constexpr std::size_t batches_timed_at_once = 50;
constexpr int returns_timed = 500;

// Both the count and the timing read many results, so they rest in proportion.
constexpr double results_per_second_of_rest = 5000;
constexpr Seconds longest_rest{600};

struct UseRow {
  BatchUse use;
  double fleet_cpus = 0;
  TimePoint next_look;

  friend bool operator==(const UseRow&, const UseRow&) = default;
};
using UseRows = std::map<int, UseRow>;

TimePoint after_reading(double results, TimePoint now) {
  return later(now, std::min(longest_rest, Seconds{results / results_per_second_of_rest}));
}

UseRows stored_use(Connection& connection) {
  UseRows rows;
  connection.each(Sql("SELECT batch_id, user_id, successes, task_seconds, cpus_held, fleet_cpus,"
                      " next_look FROM allot_fleet_use"),
                  [&](Row& row) {
                    auto& [use, fleet_cpus, next_look] = rows[row.get<int>()];
                    row.read(use.owner, use.successes, use.task_time, use.cpus_held, fleet_cpus,
                             next_look);
                  });
  return rows;
}

// A host that has dropped out of the fleet holds none of it. Returns the number of tasks.
double count_held_cpus(Connection& connection, TimePoint now, UseRows& rows) {
  double tasks = 0;
  connection.each(
      Sql("SELECT t.batch, b.user_id, t.cpus, t.tasks FROM (SELECT r.batch, COUNT(*) AS tasks,"
          " SUM(IF(h.rpc_time >= {}, GREATEST(IFNULL(j.cpus, 1), 1), 0)) AS cpus"
          " FROM result r IGNORE INDEX (res_batch)"
          " STRAIGHT_JOIN host h ON h.id = r.hostid LEFT JOIN allot_job j ON j.id = r.workunitid"
          " WHERE r.server_state = {} GROUP BY r.batch) t"
          " LEFT JOIN batch b ON b.id = t.batch",
          later(now, -one_day), ServerState::in_progress),
      [&](Row& row) {
        BatchUse& use = rows[row.get<int>()].use;
        row.read(use.owner, use.cpus_held);
        tasks += row.get<double>();
      });
  return tasks;
}

void time_batch(Connection& connection, int batch, TimePoint now, UseRow& timed) {
  const Sql results("FROM result FORCE INDEX (res_batch) WHERE batch = {}", batch);
  connection.each(Sql("SELECT SUM(outcome = {}), COUNT(*) {}", Outcome::success, results),
                  [&](Row& row) {
                    row.read(timed.use.successes);
                    timed.next_look = after_reading(row.get<double>(), now);
                  });
  if (timed.use.successes == 0) return;
  timed.use.task_time = connection.value<Seconds>(
      Sql("SELECT SUM(elapsed_time) / GREATEST(SUM(outcome = {}), 1) FROM"
          " (SELECT elapsed_time, outcome {} AND received_time > 0 AND elapsed_time > 0"
          " ORDER BY received_time DESC LIMIT {}) latest",
          Outcome::success, results, returns_timed));
}

void time_batches(Connection& connection, TimePoint now, UseRows& rows) {
  std::vector<std::pair<TimePoint, int>> due;
  for (const auto& [batch, row] : rows) {
    if (row.next_look <= now || row.next_look > later(now, longest_rest))
      due.emplace_back(row.next_look, batch);
  }
  std::ranges::sort(due);
  due.resize(std::min(due.size(), batches_timed_at_once));
  for (const auto& [time, batch] : due) time_batch(connection, batch, now, rows.at(batch));
}

void store_use(Connection& connection, const UseRows& before, const UseRows& after) {
  std::vector<Cells> changed;
  for (const auto& [batch, row] : after) {
    if (before.contains(batch) && before.at(batch) == row) continue;
    changed.push_back({{"batch_id", batch},
                       {"user_id", row.use.owner},
                       {"successes", row.use.successes},
                       {"task_seconds", row.use.task_time},
                       {"cpus_held", row.use.cpus_held},
                       {"fleet_cpus", row.fleet_cpus},
                       {"next_look", row.next_look}});
  }
  upsert_rows(connection, "allot_fleet_use", changed, 1);
  std::vector<int> ended;
  for (const auto& [batch, row] : before) {
    if (!after.contains(batch)) ended.push_back(batch);
  }
  in_batches(ended, [&](auto some) {
    connection.execute(Sql("DELETE FROM allot_fleet_use WHERE batch_id IN ({})", some));
  });
}

}  // namespace

bool wants_fair_shares(const Settings& settings) {
  return settings.own_validator && settings.feeder.sharing == Sharing::none;
}

void measure_fleet_use(Connection& connection, TimePoint now) {
  if (!connection.value<bool>(Sql("SELECT EXISTS (SELECT 1 FROM user_submit)"))) return;
  if (const TimePoint due = read_time(connection, next_count_state);
      due > now && due <= later(now, longest_rest))
    return;

  UseRows rows{{0, {}}};
  connection.each(Sql("SELECT id, user_id FROM batch WHERE state = {}", BatchState::in_progress),
                  [&](Row& row) {
                    BatchUse& use = rows[row.get<int>()].use;
                    row.read(use.owner);
                  });
  const double tasks = count_held_cpus(connection, now, rows);
  const double fleet_cpus = fleet_size(connection, now).cpus;
  const UseRows before = stored_use(connection);
  for (auto& [batch, row] : rows) {
    row.fleet_cpus = fleet_cpus;
    const auto known = before.find(batch);
    if (known == before.end()) continue;
    row.use.successes = known->second.use.successes;
    row.use.task_time = known->second.use.task_time;
    row.next_look = known->second.next_look;
  }
  time_batches(connection, now, rows);
  store_use(connection, before, rows);
  write_time(connection, next_count_state, after_reading(tasks, now));
}

void defer_fleet_use(Connection& connection, FleetUse& use) {
  connection.defer_each(Sql("SELECT user_id, quota FROM user_submit"), [&](Row& row) {
    double& quota = use.quotas[row.get<UserId>()];
    row.read(quota);
  });
  connection.defer_each(
      Sql("SELECT batch_id, user_id, successes, task_seconds, cpus_held,"
          " fleet_cpus FROM allot_fleet_use WHERE successes > 0 OR cpus_held > 0"),
      [&](Row& row) {
        BatchUse& batch = use.batches[row.get<int>()];
        row.read(batch.owner, batch.successes, batch.task_time, batch.cpus_held, use.cpus);
      });
}

}  // namespace allot::db
