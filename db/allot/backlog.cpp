#include "db/allot/backlog.h"

#include "db/batches/pauses.h"
#include "db/core/schema.h"
#include "model/jobs/app_terms.h"
#include "model/jobs/states.h"

namespace allot::db {
namespace {

constexpr int long_backlog = 512;
constexpr int lanes_of_a_long_backlog = 4;

// Jobs in need, as an index lists them. `w` is their workunit.
struct Waiting {
  Sql from_where;
  Sql order;
};

std::vector<Waiting> waiting_for(Need need, const Sql& of_app, TimePoint now) {
  switch (need) {
    case Need::transition:  // A broadcast job has no life cycle.
      return {{Sql("workunit w FORCE INDEX (wu_timeout) WHERE w.transition_time <= {}"
                   " AND w.transitioner_flags <> {}",
                   now, Targeting::broadcast),
               Sql("w.transition_time")}};
    case Need::validation:
      return {{Sql("workunit w FORCE INDEX (wu_val) WHERE {} AND w.need_validate = TRUE", of_app),
               Sql("w.id")}};
    case Need::assimilation:
      return {{Sql("workunit w FORCE INDEX (wu_assim) WHERE {} AND w.assimilate_state = {}", of_app,
                   Stage::ready),
               Sql("w.id")}};
    case Need::deletion:
      break;
  }
  return {{Sql("workunit w FORCE INDEX (wu_filedel) WHERE w.file_delete_state = {}", Stage::ready),
           Sql("w.id")},
          {Sql("result r FORCE INDEX (res_filedel) STRAIGHT_JOIN workunit w ON w.id = r.workunitid"
               " WHERE r.file_delete_state = {}",
               Stage::ready),
           Sql("r.id")}};
}

Sql select_waiting(const Waiting& waiting, TimePoint now) {
  return Sql(
      "SELECT w.id FROM {} AND NOT EXISTS (SELECT 1 FROM allot_postponed p"
      " WHERE p.workunit_id = w.id AND p.retry_time > {})",
      waiting.from_where, now);
}

// Of the app `a`, where the need depends on one.
Sql any_in_need(Need need, TimePoint now) {
  Sql any;
  for (const Waiting& waiting : waiting_for(need, Sql("w.appid = a.id"), now))
    any.add(Sql("({} LIMIT 1) IS NOT NULL", select_waiting(waiting, now)), " OR ");
  return any;
}

// One lane validates and assimilates an app's jobs.
std::string state_of_lane(std::string_view figure, Need need, AppId app) {
  return fmt::format("{}:{}:{}", figure,
                     number(need == Need::assimilation ? Need::validation : need), number(app));
}

}  // namespace

Wait wait_for(Connection& connection, Need need, AppId app, TimePoint now) {
  const Waiting waiting = waiting_for(need, Sql("w.appid = {}", app), now).front();
  const Sql since =
      need == Need::transition
          ? Sql("IF(w.transition_time > 0, w.transition_time, UNIX_TIMESTAMP(w.mod_time))")
          : Sql("UNIX_TIMESTAMP(w.mod_time)");
  Wait wait{.since = now};
  connection.each(Sql("SELECT w.name, {} FROM {} AND NOT EXISTS (SELECT 1 FROM allot_postponed p"
                      " WHERE p.workunit_id = w.id) ORDER BY {} LIMIT {}",
                      since, waiting.from_where, waiting.order, Wait::most_counted),
                  [&](Row& row) {
                    if (auto name = row.get<std::string>(); wait.jobs++ == 0)
                      wait.example = std::move(name);
                    wait.since = std::min(wait.since, row.get<TimePoint>());
                  });
  if (wait.jobs == 0) return wait;
  wait.moved = read_time(connection, state_of_lane("moved", need, app));
  wait.slowest = Seconds{read_state(connection, state_of_lane("slowest", need, app))};
  return wait;
}

void note_progress(Connection& connection, Need need, AppId app, Seconds slowest, TimePoint now) {
  write_time(connection, state_of_lane("moved", need, app), now);
  connection.execute(
      Sql("INSERT INTO allot_state VALUES ({0}, {1}) ON DUPLICATE KEY UPDATE"
          " value = GREATEST(0.95 * value, {1})",
          state_of_lane("slowest", need, app), slowest));
}

std::string lease_of_slot(AppId app, int slot) {
  return fmt::format("slot_{}_{}", number(app), slot);
}

std::vector<WorkunitId> jobs_in_need(Connection& connection, Need need, const Share& share,
                                     TimePoint now, std::size_t most) {
  const Sql of_app("w.appid = {} AND w.id % {} % {} = {}", share.app, Share::slots, share.of,
                   share.index);
  Sql query;
  for (const Waiting& waiting : waiting_for(need, of_app, now)) {
    for (const char* end : {"ASC", "DESC"}) {
      query.add(Sql("({} ORDER BY {} {} LIMIT {})", select_waiting(waiting, now), waiting.order,
                    Sql::trusted(end), most / 2),
                " UNION ");
    }
  }
  return connection.column<WorkunitId>(query);
}

Backlog read_backlog(Connection& connection, TimePoint now) {
  Backlog backlog;
  connection.each(
      Sql("SELECT {}, {}", any_in_need(Need::transition, now), any_in_need(Need::deletion, now)),
      [&](Row& row) { row.read(backlog.transitions, backlog.deletions); });
  const Sql is_long(
      "({} LIMIT {}, 1) IS NOT NULL",
      select_waiting(waiting_for(Need::validation, Sql("w.appid = a.id"), now).front(), now),
      long_backlog);
  connection.each(
      Sql("SELECT a.id, IFNULL(l.lanes, 1), (h.comparison = {} OR h.has_checker OR "
          "h.has_assimilator)"
          " IS NOT TRUE AND {} FROM app a LEFT JOIN allot_app_lanes l ON l.app_id = a.id"
          " LEFT JOIN allot_app h ON h.app_id = a.id WHERE {} OR {}",
          Comparison::script, is_long, any_in_need(Need::validation, now),
          any_in_need(Need::assimilation, now)),
      [&](Row& row) {
        Share& share = backlog.apps.emplace_back();
        row.read(share.app, share.of);
        if (row.get<bool>() && share.of < lanes_of_a_long_backlog)
          share = {share.app, 0, lanes_of_a_long_backlog, false};
      });
  backlog.pauses = !batches_to_align(connection).empty();
  return backlog;
}

void set_lanes(Connection& connection, AppId app, int lanes) {
  connection.execute(Sql("REPLACE INTO allot_app_lanes VALUES ({}, {})", app, lanes));
}

void postpone(Connection& connection, WorkunitId job, std::string_view reason, TimePoint now,
              bool briefly) {
  connection.execute(
      Sql("INSERT INTO allot_postponed VALUES ({0}, {1} + 10, 1, {2}) ON DUPLICATE KEY UPDATE"
          " retry_time = {1} + LEAST(3600, 10 << LEAST(attempts, 9)), attempts = IF({3}, 0, "
          "attempts + 1),"
          " reason = {2}",
          job, now, reason, briefly));
}

void end_postponement(Connection& connection, std::span<const WorkunitId> jobs) {
  connection.defer(Sql("DELETE FROM allot_postponed WHERE workunit_id IN ({})", jobs));
}

void retry_postponed(Connection& connection, AppId app) {
  connection.execute(
      Sql("DELETE p FROM allot_postponed p JOIN workunit w ON w.id = p.workunit_id"
          " WHERE w.appid = {}",
          app));
}

Postponed postponed_jobs(Connection& connection, int batch) {
  Postponed found;
  connection.each(Sql("SELECT COUNT(*), MIN(CONCAT(CAST(w.name AS BINARY), ': ', CAST(p.reason AS "
                      "BINARY))) FROM allot_postponed p"
                      " STRAIGHT_JOIN workunit w ON w.id = p.workunit_id WHERE {0} IN (0, w.batch)",
                      batch),
                  [&](Row& row) { row.read(found.jobs, found.example); });
  return found;
}

}  // namespace allot::db
