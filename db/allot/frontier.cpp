#include "db/allot/frontier.h"

#include <optional>

#include "db/stock/sendable_row.h"
#include "model/jobs/states.h"

namespace allot::db {
namespace {

constexpr int entries_always_read = 200;
constexpr int frontier_seconds = 3600;

// As Taker::strikes_for() counts them.
Sql strikes_against(const Taker& taker) {
  const auto unless_forgiven = [&](int strikes) {
    return strikes < Taker::most_strikes
               ? Sql("IF({} < {}, 0, {})", ending_column(), taker.forgiven_before, strikes)
               : Sql("{}", strikes);
  };
  // "+ 0" keeps the server on the index of workunits, and away from all of a user's results.
  return Sql(
      "(SELECT IFNULL(SUM(CASE {} WHEN {} THEN {} WHEN {} THEN {} ELSE {} END), 0) FROM result c"
      " WHERE c.workunitid = w.id AND (c.hostid + 0 = {} OR c.userid + 0 = {}))",
      fate_column(), Holder::Fate::silent, unless_forgiven(taker.strikes_for_silence),
      Holder::Fate::failed, unless_forgiven(taker.strikes_for_failure), Taker::most_strikes,
      taker.host, taker.user == UserId{} ? UserId{-1} : taker.user);
}

struct QueueEntry {
  std::int64_t place = 0;
  std::int64_t result = 0;

  friend bool operator==(const QueueEntry&, const QueueEntry&) = default;

  [[nodiscard]] Sql onwards() const {
    return Sql("(q.place > {0} OR q.place = {0} AND q.result_id >= {1})", place, result);
  }
};

std::optional<QueueEntry> read_queue_entry(Connection& connection, const Sql& query) {
  std::optional<QueueEntry> found;
  connection.each(query, [&](Row& row) {
    QueueEntry& entry = found.emplace();
    row.read(entry.place, entry.result);
  });
  return found;
}

}  // namespace

Sql is_open_to(const Taker& taker) {
  const std::optional<Taker> single = taker.for_single_copy();
  return Sql("IF(w.target_nresults > 1, {}, {}) < {}", strikes_against(taker),
             single ? strikes_against(*single) : Sql("0"), taker.strikes_that_bar);
}

Sql beyond_frontier(Connection& connection, Bucket bucket, const Taker& taker) {
  Taker in_the_end = taker;
  in_the_end.forgiven_before = never;
  in_the_end.strikes_that_bar = Taker::most_strikes;
  const Sql entries("FROM allot_queue q FORCE INDEX (sending_order)");
  const Sql open_jobs(
      "STRAIGHT_JOIN result r ON r.id = q.result_id STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
      " WHERE r.server_state + 0 = {} AND {}",
      ServerState::unsent, is_open_to(in_the_end));
  const Sql in_order("ORDER BY q.place, q.result_id");
  if (connection.value<bool>(
          Sql("SELECT 1 FROM (SELECT result_id {} WHERE kind = {} {} LIMIT {}) q {} LIMIT 1",
              entries, bucket, in_order, entries_always_read, open_jobs))) {
    return Sql("TRUE");
  }

  const auto stored = read_queue_entry(
      connection, Sql("SELECT place, result_id FROM allot_frontier WHERE host_id = {} AND kind = {}"
                      " AND expires > UNIX_TIMESTAMP()",
                      taker.host, bucket));
  // Read first, so that an entry which is added during the search lies beyond it.
  const auto end =
      read_queue_entry(connection, Sql("SELECT place, result_id + 1 {} WHERE kind = {} ORDER BY "
                                       "place DESC, result_id DESC LIMIT 1",
                                       entries, bucket));
  const auto first_open = read_queue_entry(
      connection,
      Sql("SELECT q.place, q.result_id {} {} AND q.kind = {} AND {} {} LIMIT 1", entries, open_jobs,
          bucket, stored ? stored->onwards() : Sql("TRUE"), in_order));
  const std::optional<QueueEntry> frontier = first_open ? first_open : end;
  if (!frontier) return Sql("TRUE");
  if (frontier != stored) {
    connection.execute(
        Sql("INSERT INTO allot_frontier VALUES ({0}, {1}, {2}, {3}, UNIX_TIMESTAMP() + {4}) ON "
            "DUPLICATE KEY"
            " UPDATE place = {2}, result_id = {3}, expires = IF({5}, expires, VALUES(expires))",
            taker.host, bucket, frontier->place, frontier->result, frontier_seconds,
            stored.has_value()));
  }
  return frontier->onwards();
}

void sweep_frontiers(Connection& connection) {
  connection.execute(Sql("DELETE FROM allot_frontier WHERE expires < UNIX_TIMESTAMP() LIMIT 1000"));
}

}  // namespace allot::db
