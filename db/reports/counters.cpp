#include "db/reports/counters.h"

namespace allot::db {
namespace {

std::int64_t period_of(TimePoint time) {
  return number(time) - (number(time) % tally_period.count());
}

Tallies sum_tallies(Connection& connection, const Sql& periods) {
  Tallies tallies;
  connection.each(Sql("SELECT measure, label, app_id, version_id, SUM(value) FROM allot_tally"
                      " WHERE {} AND measure < {} GROUP BY measure, app_id, version_id, label",
                      periods, Measure::unsent),
                  [&](Row& row) {
                    TallyKey key;
                    row.read(key.measure, key.label, key.app, key.version);
                    tallies[key] = row.get<double>();
                  });
  return tallies;
}

}  // namespace

// Every server writes the rows in one order, so that two cannot deadlock.
void add_tallies(Connection& connection, const Tallies& tallies, TimePoint now) {
  if (tallies.empty()) return;
  Sql rows;
  for (const std::int64_t period : {std::int64_t{0}, period_of(now)}) {
    for (const auto& [key, value] : tallies) {
      rows.add(
          Sql("({},{},{},{},{},{})", period, key.measure, key.app, key.version, key.label, value));
    }
  }
  connection.execute(
      Sql("INSERT INTO allot_tally VALUES {} ON DUPLICATE KEY UPDATE value = value + VALUES(value)",
          rows));
}

void store_level(Connection& connection, Measure measure, double level, TimePoint now) {
  connection.execute(
      Sql("INSERT INTO allot_tally VALUES ({0}, {1}, 0, 0, '', {2})"
          " ON DUPLICATE KEY UPDATE value = {2}",
          period_of(now), measure, level));
}

Tallies total_tallies(Connection& connection) { return sum_tallies(connection, Sql("period = 0")); }

Tallies tallies_since(Connection& connection, TimePoint since) {
  return sum_tallies(connection, Sql("period >= {}", since));
}

std::map<TimePoint, double> tally_series(Connection& connection, Measure measure, TimePoint since,
                                         std::chrono::seconds step) {
  std::map<TimePoint, double> series;
  connection.each(
      Sql("SELECT period DIV {0} * {0} AS start, {1}(value) FROM allot_tally"
          " WHERE period >= {2} AND measure = {3} GROUP BY start",
          step.count(), Sql::trusted(measure < Measure::unsent ? "SUM" : "AVG"), since, measure),
      [&](Row& row) {
        double& value = series[row.get<TimePoint>()];
        row.read(value);
      });
  return series;
}

void sweep_tallies(Connection& connection, TimePoint before) {
  connection.execute(
      Sql("DELETE FROM allot_tally WHERE period > 0 AND period < {} LIMIT 5000", before));
}

}  // namespace allot::db
