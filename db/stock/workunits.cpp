#include "db/stock/workunits.h"

namespace allot::db {

Cells unsent_result(const Workunit& workunit, const Result& result, TimePoint now) {
  return {{"create_time", now},
          {"workunitid", workunit.id},
          {"appid", workunit.app},
          {"name", result.name},
          {"server_state", ServerState::unsent},
          {"xml_doc_in", result.xml},
          {"xml_doc_out", ""},
          {"stderr_out", ""},
          {"batch", workunit.batch},
          {"priority", result.priority},
          {"size_class", workunit.size_class},
          {"random", Sql("FLOOR(RAND() * 2147483647)")}};
}

void retire_unsent(Connection& connection, std::span<const ResultId> results) {
  // "+ 0" keeps the server on the primary key.
  connection.execute(
      Sql("UPDATE result SET server_state = {}, outcome = {}"
          " WHERE id IN ({}) AND server_state + 0 <= {}",
          ServerState::over, Outcome::not_needed, results, ServerState::unsent));
}

std::size_t end_jobs(Connection& connection, std::span<const WorkunitId> jobs, unsigned error_mask,
                     TimePoint now) {
  if (jobs.empty()) return 0;
  retire_unsent(connection,
                connection.column<ResultId>(Sql("SELECT id FROM result FORCE INDEX (res_wuid) "
                                                "WHERE workunitid IN ({}) AND server_state <= {}",
                                                jobs, ServerState::unsent)));
  return connection.execute(
      Sql("UPDATE workunit SET error_mask = {}, transition_time = {}"
          " WHERE id IN ({}) AND canonical_resultid = 0 AND error_mask = 0",
          error_mask, now, jobs));
}

void raise_target_nresults(Connection& connection, std::span<const MoreResults> jobs,
                           TimePoint now) {
  std::vector<RowChange> rows;
  for (const MoreResults& job : jobs) {
    rows.push_back({number(job.workunit),
                    {{"target_nresults", Sql("GREATEST(target_nresults, {})", job.target_nresults)},
                     {"min_quorum", Sql("GREATEST(min_quorum, {})", job.min_quorum)},
                     {"transition_time", now}}});
  }
  update_rows(connection, "workunit", rows);
}

}  // namespace allot::db
