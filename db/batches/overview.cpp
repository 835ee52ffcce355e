#include "db/batches/overview.h"

#include <algorithm>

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

// It runs up to now, so that it falls while the batch stands still.
double recent_rate(Connection& connection, int batch, const BatchProgress& at, bool is_noted,
                   TimePoint now) {
  const Sql time = is_noted ? Sql("ended") : Sql("r.received_time");
  const Sql ends = is_noted ? Sql("allot_job FORCE INDEX (by_end) WHERE batch_id = {}", batch)
                            : Sql("workunit w STRAIGHT_JOIN result r ON r.id = w.canonical_resultid"
                                  " WHERE w.batch = {}",
                                  batch);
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
  const bool is_noted = noted.jobs > 0 && noted.jobs >= submitted;
  BatchOverview overview{
      is_noted && noted.jobs > jobs_of_a_large_batch ? noted : batch_progress(connection, batch)};
  if (overview.ended() < overview.jobs) {
    overview.running = count_running(connection, batch, overview.jobs > jobs_of_a_large_batch);
    overview.pause = reason_for_pause(connection, batch);
    overview.tail = load_outlooks(connection)[batch].tail;
  }
  overview.rate = recent_rate(connection, batch, overview, is_noted, now);
  return overview;
}

}  // namespace allot::db
