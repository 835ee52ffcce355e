#include "db/batches/overview.h"

#include <algorithm>

#include "db/batches/archive.h"
#include "db/batches/outlooks.h"
#include "db/batches/pauses.h"

namespace allot::db {
namespace {

constexpr std::int64_t jobs_of_a_large_batch = 10'000;

std::int64_t count_running(Connection& connection, int batch, bool is_large) {
  return connection.value<std::int64_t>(
      Sql("SELECT COUNT(DISTINCT w.id) FROM result r FORCE INDEX ({}) STRAIGHT_JOIN workunit w"
          " ON w.id = r.workunitid WHERE r.server_state = {} AND r.batch = {}"
          " AND w.error_mask = 0 AND w.canonical_resultid = 0",
          Sql::trusted(is_large ? "ind_res_st" : "res_batch"), ServerState::in_progress, batch));
}

// When each of the batch's jobs ended, and the rows that have it.
std::pair<Sql, Sql> ends_of(int batch, bool is_noted) {
  if (is_noted)
    return {Sql("ended"), Sql("allot_job FORCE INDEX (by_end) WHERE batch_id = {}", batch)};
  return {Sql("r.received_time"),
          Sql("workunit w STRAIGHT_JOIN result r ON r.id = w.canonical_resultid WHERE w.batch = {}",
              batch)};
}

// It runs up to now, so that it falls while the batch stands still.
double recent_rate(Connection& connection, int batch, const BatchProgress& at, bool is_noted,
                   TimePoint now) {
  Sql time;
  Sql ends;
  std::tie(time, ends) = ends_of(batch, is_noted);
  const auto latest_but = [&](std::int64_t count) {
    return connection.value<TimePoint>(
        Sql("SELECT {0} FROM {1} ORDER BY {0} DESC LIMIT {2}, 1", time, ends, count));
  };
  const TimePoint since = std::max(later(start_of_run(connection, batch), Seconds{-1}),
                                   later(latest_but(jobs_for_a_rate(at.ended())), Seconds{-1}));
  const auto count = connection.value<double>(
      Sql("SELECT COUNT(*) FROM {} AND {} > GREATEST({}, 0)", ends, time, since));
  const TimePoint until = at.ended() < at.jobs ? now : latest_but(0);
  return count / std::max<Seconds>(until - since, Seconds{1}).count();
}

}  // namespace

std::optional<Seconds> BatchOverview::time_left() const {
  if (ended() >= jobs) return Seconds{};
  if (pause || rate <= 0) return std::nullopt;
  return allot::time_left(static_cast<double>(jobs - ended()), rate, tail);
}

BatchOverview batch_overview(Connection& connection, int batch, bool own_life_cycle,
                             TimePoint now) {
  const auto submitted =
      connection.value<std::int64_t>(Sql("SELECT njobs FROM batch WHERE id = {}", batch));
  const BatchProgress noted =
      own_life_cycle ? recorded_progress(connection, batch) : BatchProgress{};
  const bool is_noted = submitted > 0 && noted.jobs >= submitted;
  BatchOverview overview{
      is_noted && noted.jobs > jobs_of_a_large_batch ? noted : batch_progress(connection, batch)};
  if (overview.ended() < overview.jobs) {
    overview.running = count_running(connection, batch, overview.jobs > jobs_of_a_large_batch);
    overview.pause = reason_for_pause(connection, batch);
    overview.tail = load_outlooks(connection)[batch].tail;
  }
  overview.purged = archived_jobs_in(connection, batch);
  // The times at which the purged jobs ended are gone.
  if (overview.purged == 0 || overview.ended() < overview.jobs)
    overview.rate = recent_rate(connection, batch, overview, is_noted, now);
  return overview;
}

std::string identity_of_batch(Connection& connection, int batch) {
  return fmt::format(
      "{}-{}", batch,
      connection.value<std::int64_t>(Sql("SELECT create_time FROM batch WHERE id = {}", batch)));
}

Endings endings_over_time(Connection& connection, int batch, bool has_ended, int steps,
                          TimePoint now) {
  const auto [time, ends] = ends_of(batch, has_job_list(connection, batch));
  Endings endings{
      connection.value<TimePoint>(Sql("SELECT create_time FROM batch WHERE id = {}", batch))};
  if (endings.start == TimePoint{}) endings.start = start_of_run(connection, batch);
  // The purged jobs of a page count as having ended together.
  const Sql purged("allot_archive WHERE batch_id = {}", batch);
  const TimePoint end =
      has_ended ? std::max(connection.value<TimePoint>(Sql("SELECT MAX({}) FROM {}", time, ends)),
                           connection.value<TimePoint>(Sql("SELECT MAX(ended) FROM {}", purged)))
                : now;
  endings.step = std::chrono::seconds{1} + (std::max(end, endings.start) - endings.start) / steps;
  endings.counts.resize(
      1 + static_cast<std::size_t>((std::max(end, endings.start) - endings.start) / endings.step));
  connection.each(
      Sql("SELECT GREATEST(0, {0} - {1}) DIV {2}, COUNT(*) FROM {3} AND {0} > 0 GROUP BY 1"
          " UNION ALL SELECT GREATEST(0, ended - {1}) DIV {2}, done + failed FROM {4}",
          time, endings.start, endings.step.count(), ends, purged),
      [&](Row& row) {
        double& count = endings.counts[std::min(row.get<std::size_t>(), endings.counts.size() - 1)];
        count += row.get<double>();
      });
  return endings;
}

}  // namespace allot::db
