#include "db/allot/rollouts.h"

#include "db/allot/dedicated_hosts.h"
#include "db/core/bulk.h"
#include "model/jobs/states.h"
#include "model/reservations/node.h"

namespace allot::db {
namespace {

// Few enough that the scheduler does not notice their locks.
constexpr std::size_t tasks_per_commit = 100;

void take_back(Connection& connection, const std::vector<ResultId>& results, TimePoint now) {
  for (int attempt = 1;; ++attempt) {
    try {
      Transaction transaction(connection);
      requeue(connection, results, now);
      connection.execute(Sql("UPDATE allot_claim SET state = {} WHERE result_id IN ({})",
                             Claim::State::aborted, results));
      transaction.commit();
      return;
    } catch (const Error& error) {
      if (!error.is_conflict() || attempt == 5) throw;
    }
  }
}

}  // namespace

std::vector<StoredRollout> load_rollouts(Connection& connection) {
  std::vector<StoredRollout> all;
  connection.each(
      Sql("SELECT app_id, version_num, share, automatic, status, began, since, next_look, note"
          " FROM allot_rollout ORDER BY 1, 2"),
      [&](Row& row) {
        auto& [app, version_number, it, next_look] = all.emplace_back();
        row.read(app, version_number, it.share, it.automatic, it.status, it.began, it.since,
                 next_look, it.note);
      });
  return all;
}

void store_rollout(Connection& connection, const StoredRollout& stored) {
  const Rollout& it = stored.rollout;
  connection.execute(Sql("REPLACE INTO allot_rollout VALUES ({}, {}, {}, {}, {}, {}, {}, {}, {})",
                         stored.app, stored.version_number, it.share, it.automatic, it.status,
                         it.began, it.since, stored.next_look, it.note));
}

bool advance_rollout(Connection& connection, const StoredRollout& seen, const StoredRollout& next) {
  const Rollout& it = next.rollout;
  return connection.execute(
             Sql("UPDATE allot_rollout SET share = {}, status = {}, since = {}, next_look = {},"
                 " note = {} WHERE (app_id, version_num, share, since, automatic) = ({}, {}, {}, "
                 "{}, 1)",
                 it.share, it.status, it.since, next.next_look, it.note, seen.app,
                 seen.version_number, seen.rollout.share, seen.rollout.since)) > 0;
}

void restore_version(Connection& connection, VersionId version) {
  connection.execute(Sql("DELETE FROM allot_recall WHERE version_id = {}", version));
  connection.execute(Sql("UPDATE app_version SET deprecated = 0 WHERE id = {}", version));
}

void store_recall(Connection& connection, VersionId version, TimePoint now) {
  connection.execute(Sql("REPLACE INTO allot_recall VALUES ({}, {})", version, now));
}

std::vector<VersionId> recalled_since(Connection& connection, TimePoint since) {
  return connection.column<VersionId>(
      Sql("SELECT id FROM allot_recall JOIN app_version ON id = version_id"
          " WHERE deprecated AND time >= {}",
          since));
}

std::size_t recall_tasks(Connection& connection, VersionId version, TimePoint now) {
  const auto results = connection.column<ResultId>(
      Sql("SELECT id FROM result FORCE INDEX (res_app_state) WHERE appid = (SELECT appid FROM "
          "app_version WHERE id = {0})"
          " AND server_state = {1} AND app_version_id = {0} ORDER BY id",
          version, ServerState::in_progress));
  in_batches(
      results, [&](auto some) { take_back(connection, {some.begin(), some.end()}, now); },
      tasks_per_commit);
  return results.size();
}

Sql is_in_doubt(const Sql& version) {
  return Sql(
      "EXISTS (SELECT 1 FROM app_version v LEFT JOIN allot_recall c ON c.version_id = v.id"
      " LEFT JOIN allot_rollout o ON o.app_id = v.appid AND o.version_num = v.version_num"
      " WHERE v.id = {} AND (o.share < {} OR (v.deprecated AND c.time > 0)))",
      version, Rollout::whole);
}

}  // namespace allot::db
