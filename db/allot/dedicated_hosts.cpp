#include "db/allot/dedicated_hosts.h"

#include "db/core/bulk.h"
#include "db/core/lease.h"
#include "db/stock/workunits.h"
#include "model/jobs/workunit.h"

namespace allot::db {

std::string good_policy_digest(Connection& connection) {
  return connection.value<std::string>(Sql("SELECT digest FROM allot_cluster WHERE id = 1"));
}

std::string good_policy_text(Connection& connection) {
  return connection.value<std::string>(Sql("SELECT text FROM allot_cluster WHERE id = 1"));
}

void store_good_policy(Connection& connection, const std::string& digest, const std::string& text) {
  const std::vector<Cells> row{{{"id", 1}, {"digest", digest}, {"text", text}}};
  upsert_rows(connection, "allot_cluster", row, 1);
}

void forget_good_policy(Connection& connection) {
  connection.execute(Sql("UPDATE allot_cluster SET digest = '', text = '' WHERE digest <> ''"));
}

Placement lock_dedicated_hosts(Connection& connection) {
  Placement placement;
  connection.each(Sql("SELECT placed_at, placed_under FROM allot_cluster WHERE id = 1 FOR UPDATE"),
                  [&](Row& row) { row.read(placement.time, placement.signature); });
  exclude_other_nodes(connection, "cluster");
  return placement;
}

void store_placement(Connection& connection, Placement placement) {
  connection.execute(Sql("UPDATE allot_cluster SET placed_at = {}, placed_under = {} WHERE id = 1",
                         placement.time, placement.signature));
}

std::vector<HostId> existing_hosts(Connection& connection, const std::set<HostId>& hosts) {
  return connection.column<HostId>(
      Sql("SELECT id FROM host WHERE id IN ({}) AND userid <> 0 ORDER BY id", hosts));
}

Credentials labels_of_batch(Connection& connection, int batch) {
  return {connection.value<std::string>(
              Sql("SELECT class FROM allot_batch_class WHERE batch_id = {}", batch)),
          connection.value<UserId>(Sql("SELECT user_id FROM batch WHERE id = {}", batch))};
}

void label_batch(Connection& connection, int batch, const std::string& job_class,
                 UserId submitter) {
  if (!job_class.empty()) {
    const std::vector<Cells> row{{{"batch_id", batch}, {"class", job_class}}};
    upsert_rows(connection, "allot_batch_class", row, 1);
  }
  if (submitter != UserId{})
    connection.execute(Sql("UPDATE batch SET user_id = {} WHERE id = {}", submitter, batch));
}

// Without its host and user, the result does not keep the new one from them.
void requeue(Connection& connection, const std::vector<ResultId>& results, TimePoint now) {
  for (const ResultId result : results) {
    const std::size_t ended = connection.execute(
        Sql("UPDATE result SET server_state = {}, outcome = {}, exit_status = {}, hostid = 0, "
            "userid = 0 WHERE id = {} AND server_state = {}",
            ServerState::over, Outcome::not_needed, exit_status::aborted_by_project, result,
            ServerState::in_progress));
    if (ended == 0) continue;
    connection.execute(
        Sql("UPDATE workunit SET max_total_results = max_total_results + 1, transition_time = {}"
            " WHERE id = (SELECT workunitid FROM result WHERE id = {})",
            now, result));
  }
}

std::map<WorkunitId, int> times_requeued(Connection& connection,
                                         const std::vector<WorkunitId>& workunits) {
  std::map<WorkunitId, int> counts;
  in_batches(workunits, [&](auto batch) {
    connection.each(Sql("SELECT workunitid FROM result WHERE workunitid IN ({}) AND outcome + 0 = "
                        "{} AND exit_status = {}",
                        batch, Outcome::not_needed, exit_status::aborted_by_project),
                    [&](Row& row) { ++counts[row.get<WorkunitId>()]; });
  });
  return counts;
}

void fail_for_overrunning(Connection& connection, const std::vector<ResultId>& results,
                          std::string_view messages, TimePoint now) {
  if (results.empty()) return;
  connection.execute(
      Sql("UPDATE result SET server_state = {0}, outcome = {1}, validate_state = {2},"
          " exit_status = {3}, received_time = {4}, stderr_out = {5} WHERE id IN ({6})"
          " AND server_state + 0 = {7}",
          ServerState::over, Outcome::client_error, Validation::unchecked, exit_status::time_limit,
          now, messages, results, ServerState::in_progress));
  const auto jobs =
      connection.column<WorkunitId>(Sql("SELECT workunitid FROM result WHERE id IN ({})", results));
  end_jobs(connection, jobs, failure::too_many_errors, now);
}

void extend_deadlines(Connection& connection, std::span<const Extension> extensions,
                      TimePoint now) {
  if (extensions.empty()) return;
  std::vector<RowChange> results;
  std::vector<WorkunitId> workunits;
  for (const Extension& extension : extensions) {
    results.push_back({number(extension.result), {{"report_deadline", extension.deadline}}});
    workunits.push_back(extension.workunit);
  }
  update_rows(connection, "result", results, Sql("server_state = {}", ServerState::in_progress));
  // A transition that is due already has some other cause.
  connection.execute(Sql(
      "UPDATE workunit w SET transition_time = COALESCE((SELECT MIN(report_deadline) FROM result r"
      " WHERE r.workunitid = w.id AND r.server_state + 0 = {}), transition_time)"
      " WHERE id IN ({}) AND transition_time + 0 > {}",
      ServerState::in_progress, workunits, now));
}

}  // namespace allot::db
