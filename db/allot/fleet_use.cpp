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
constexpr int jobs_sampled = 5000;
constexpr std::size_t returns_timed = 500;

// Jobs before the sample are only counted, in an index, which is so much cheaper than reading them.
constexpr int most_jobs_counted = 1'000'000;
constexpr double jobs_counted_per_result = 10;

// Both the count and the timing read many results, so they rest in proportion.
constexpr double results_per_second_of_rest = 5000;
constexpr Seconds longest_rest{600};
constexpr Seconds rest_after_failure{60};

struct UseRow {
  BatchUse use;
  double fleet_cpus = 0;
  TimePoint next_look;

  friend bool operator==(const UseRow&, const UseRow&) = default;
};
using UseRows = std::map<int, UseRow>;

// For each batch that has tasks in progress, the mean id of their jobs.
using Fronts = std::map<int, std::int64_t>;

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
double count_held_cpus(Connection& connection, TimePoint now, UseRows& rows, Fronts& fronts) {
  double tasks = 0;
  connection.each(
      Sql("SELECT t.batch, b.user_id, t.cpus, t.tasks, t.front FROM (SELECT r.batch,"
          " COUNT(*) AS tasks, FLOOR(AVG(r.workunitid)) AS front,"
          " SUM(IF(h.rpc_time >= {}, GREATEST(IFNULL(j.cpus, 1), 1), 0)) AS cpus"
          " FROM result r IGNORE INDEX (res_batch)"
          " STRAIGHT_JOIN host h ON h.id = r.hostid LEFT JOIN allot_job j ON j.id = r.workunitid"
          " WHERE r.server_state = {} GROUP BY r.batch) t"
          " LEFT JOIN batch b ON b.id = t.batch",
          later(now, -one_day), ServerState::in_progress),
      [&](Row& row) {
        const int batch = row.get<int>();
        BatchUse& use = rows[batch].use;
        row.read(use.owner, use.cpus_held);
        tasks += row.get<double>();
        row.read(fronts[batch]);
      });
  return tasks;
}

// No index leads to a batch's latest returns. But its jobs are sent in order, so those lie around
// the `front`. The jobs before that sample are taken to have succeeded as often as those in it.
// Returns what the reading has cost, in results.
double time_batch(Connection& connection, int batch, std::int64_t front, BatchUse& use) {
  const Sql jobs("SELECT id FROM workunit FORCE INDEX (wu_batch) WHERE batch = {}", batch);
  const auto start = connection.value<std::int64_t>(
      Sql("{} AND id <= {} ORDER BY id DESC LIMIT {}, 1", jobs, front, jobs_sampled / 2));
  double successes = 0;
  double timed_successes = 0;
  Seconds time{};
  std::size_t returns = 0;
  connection.each(
      Sql("SELECT r.outcome = {}, r.elapsed_time FROM ({} AND id > {} ORDER BY id LIMIT {}) w"
          " STRAIGHT_JOIN result r FORCE INDEX (res_wuid) ON r.workunitid = w.id"
          " WHERE r.received_time > 0 ORDER BY r.received_time DESC",
          Outcome::success, jobs, start, jobs_sampled),
      [&](Row& row) {
        const double success = row.get<bool>() ? 1 : 0;
        const auto elapsed = row.get<Seconds>();
        successes += success;
        if (elapsed <= Seconds{} || ++returns > returns_timed) return;
        timed_successes += success;
        time += elapsed;
      });
  if (successes == 0) return static_cast<double>(returns);
  const auto earlier = connection.value<double>(Sql(
      "SELECT COUNT(*) FROM ({} AND id <= {} LIMIT {}) earlier", jobs, start, most_jobs_counted));
  use.successes = std::max(use.successes, successes * (1 + (earlier / jobs_sampled)));
  use.task_time = time / std::max(1.0, timed_successes);
  return static_cast<double>(returns) + (earlier / jobs_counted_per_result);
}

Cells cells_of(int batch, const UseRow& row) {
  return {{"batch_id", batch},
          {"user_id", row.use.owner},
          {"successes", row.use.successes},
          {"task_seconds", row.use.task_time},
          {"cpus_held", row.use.cpus_held},
          {"fleet_cpus", row.fleet_cpus},
          {"next_look", row.next_look}};
}

// A batch without a task in progress has nothing new to tell, unless its first tasks have come and
// gone between two counts.
void time_batches(Connection& connection, TimePoint now, const UseRows& rows,
                  const Fronts& fronts) {
  std::vector<std::pair<TimePoint, int>> due;
  for (const auto& [batch, row] : rows) {
    const bool has_news = fronts.contains(batch) || (batch != 0 && row.use.successes == 0);
    if (has_news && (row.next_look <= now || row.next_look > later(now, longest_rest)))
      due.emplace_back(row.next_look, batch);
  }
  std::ranges::sort(due);
  due.resize(std::min(due.size(), batches_timed_at_once));
  for (const auto& [time, batch] : due) {
    // This comes first, so that a batch which cannot be read does not keep the others waiting.
    connection.execute(Sql("UPDATE allot_fleet_use SET next_look = {} WHERE batch_id = {}",
                           later(now, longest_rest), batch));
    UseRow row = rows.at(batch);
    const std::int64_t front = fronts.contains(batch) ? fronts.at(batch) : 0;
    row.next_look = after_reading(time_batch(connection, batch, front, row.use), now);
    upsert_rows(connection, "allot_fleet_use", std::vector<Cells>(1, cells_of(batch, row)), 1);
  }
}

void store_use(Connection& connection, const UseRows& before, const UseRows& after) {
  std::vector<Cells> changed;
  for (const auto& [batch, row] : after) {
    if (!before.contains(batch) || before.at(batch) != row) changed.push_back(cells_of(batch, row));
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
  write_time(connection, next_count_state, later(now, rest_after_failure));

  UseRows rows{{0, {}}};
  connection.each(Sql("SELECT id, user_id FROM batch WHERE state = {}", BatchState::in_progress),
                  [&](Row& row) {
                    BatchUse& use = rows[row.get<int>()].use;
                    row.read(use.owner);
                  });
  Fronts fronts;
  const double tasks = count_held_cpus(connection, now, rows, fronts);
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
  store_use(connection, before, rows);
  write_time(connection, next_count_state, after_reading(tasks, now));
  time_batches(connection, now, rows, fronts);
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
