#include "db/reports/counters.h"

namespace allot::db {
namespace {

std::int64_t period_of(TimePoint time) {
  return number(time) - (number(time) % counter_period.count());
}

Counters sum_counters(Connection& connection, const Sql& periods) {
  Counters counters;
  connection.each(Sql("SELECT measure, label, app_id, version_id, SUM(value) FROM allot_tally"
                      " WHERE {} AND measure NOT IN ({}, {})"
                      " GROUP BY measure, app_id, version_id, label",
                      periods, Metric::unsent, Metric::in_progress),
                  [&](Row& row) {
                    CounterKey key;
                    row.read(key.metric, key.label, key.app, key.version);
                    counters[key] = row.get<double>();
                  });
  return counters;
}

}  // namespace

// Every server writes the rows in one order, so that two cannot deadlock.
void add_counters(Connection& connection, const Counters& counters, TimePoint now) {
  if (counters.empty()) return;
  Sql rows;
  for (const std::int64_t period : {std::int64_t{0}, period_of(now)}) {
    for (const auto& [key, value] : counters) {
      rows.add(
          Sql("({},{},{},{},{},{})", period, key.metric, key.app, key.version, key.label, value));
    }
  }
  connection.execute(
      Sql("INSERT INTO allot_tally VALUES {} ON DUPLICATE KEY UPDATE value = value + VALUES(value)",
          rows));
}

void store_level(Connection& connection, Metric metric, double level, TimePoint now) {
  connection.execute(
      Sql("INSERT INTO allot_tally VALUES ({0}, {1}, 0, 0, '', {2})"
          " ON DUPLICATE KEY UPDATE value = {2}",
          period_of(now), metric, level));
}

Counters total_counters(Connection& connection) {
  return sum_counters(connection, Sql("period = 0"));
}

Counters counters_since(Connection& connection, TimePoint since) {
  return sum_counters(connection, Sql("period >= {}", since));
}

std::map<TimePoint, double> counter_series(Connection& connection, Metric metric, TimePoint since,
                                           std::chrono::seconds step) {
  std::map<TimePoint, double> series;
  connection.each(
      Sql("SELECT period DIV {0} * {0} AS start, {1}(value) FROM allot_tally"
          " WHERE period >= {2} AND measure = {3} GROUP BY start",
          step.count(), Sql::trusted(metric < Metric::unsent ? "SUM" : "AVG"), since, metric),
      [&](Row& row) {
        double& value = series[row.get<TimePoint>()];
        row.read(value);
      });
  return series;
}

void sweep_counters(Connection& connection, TimePoint before) {
  connection.execute(
      Sql("DELETE FROM allot_tally WHERE period > 0 AND period < {} LIMIT 5000", before));
}

}  // namespace allot::db
