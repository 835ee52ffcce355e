#include "db/batches/overview.h"

#include <algorithm>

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

// When its first task went out, or when it last got jobs, as by a retry.
TimePoint start_of_run(Connection& connection, int batch) {
  return connection.value<TimePoint>(
      Sql("SELECT GREATEST(IFNULL((SELECT MIN(NULLIF(sent_time, 0)) FROM (SELECT sent_time"
          " FROM result FORCE INDEX (res_batch) WHERE batch = {0} ORDER BY id LIMIT 100) f), 0),"
          " (SELECT create_time FROM workunit FORCE INDEX (wu_batch) WHERE batch = {0}"
          " ORDER BY id DESC LIMIT 1))",
          batch));
}

// Over the last tenth of the jobs that have ended, or the last fifty. It runs up to now, so that
// it falls while the batch stands still.
double recent_rate(Connection& connection, int batch, const BatchProgress& at, bool is_noted,
                   TimePoint now) {
  constexpr std::int64_t fewest = 50;
  const Sql time = is_noted ? Sql("ended") : Sql("r.received_time");
  const Sql ends = is_noted ? Sql("allot_job FORCE INDEX (by_end) WHERE batch_id = {}", batch)
                            : Sql("workunit w STRAIGHT_JOIN result r ON r.id = w.canonical_resultid"
                                  " WHERE w.batch = {}",
                                  batch);
  const auto latest_but = [&](std::int64_t count) {
    return connection.value<TimePoint>(
        Sql("SELECT {0} FROM {1} ORDER BY {0} DESC LIMIT {2}, 1", time, ends, count));
  };
  const TimePoint since =
      std::max(later(start_of_run(connection, batch), Seconds{-1}),
               later(latest_but(std::max(fewest, at.ended() / 10)), Seconds{-1}));
  const auto count = connection.value<double>(
      Sql("SELECT COUNT(*) FROM {} AND {} > GREATEST({}, 0)", ends, time, since));
  const TimePoint until = at.ended() < at.jobs ? now : latest_but(0);
  return count / std::max<Seconds>(until - since, Seconds{1}).count();
}

}  // namespace

std::optional<Seconds> BatchOverview::time_left() const {
  if (ended() >= jobs) return Seconds{};
  if (pause || rate <= 0) return std::nullopt;
  return Seconds{static_cast<double>(jobs - ended()) / rate};
}

BatchOverview batch_overview(Connection& connection, int batch, bool own_life_cycle,
                             TimePoint now) {
  const auto submitted =
      connection.value<std::int64_t>(Sql("SELECT njobs FROM batch WHERE id = {}", batch));
  const BatchProgress noted =
      own_life_cycle ? recorded_progress(connection, batch) : BatchProgress{};
  const bool is_noted = noted.jobs > 0 && noted.jobs >= submitted;
  BatchOverview overview{
      is_noted && noted.jobs > jobs_of_a_large_batch ? noted : batch_progress(connection, batch)};
  if (overview.ended() < overview.jobs) {
    overview.running = count_running(connection, batch, overview.jobs > jobs_of_a_large_batch);
    overview.pause = reason_for_pause(connection, batch);
  }
  overview.rate = recent_rate(connection, batch, overview, is_noted, now);
  return overview;
}

}  // namespace allot::db
