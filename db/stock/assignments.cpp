#include "db/stock/assignments.h"

#include "db/stock/sendable_row.h"

namespace allot::db {
namespace {

constexpr int most_assignments = 1000;

// The numbers are those of `assignment.target_type`.
Sql aimed_at(const UserRecord& user, HostId host) {
  return Sql(
      "((a.target_type = 1 AND a.target_id = {}) OR (a.target_type = 2 AND a.target_id = {})"
      " OR (a.target_type = 3 AND a.target_id = {}) OR (a.target_type = 0 AND a.multi <> 0))",
      host, user.id, user.team_id > 0 ? user.team_id : -1);
}

// A job whose transition is due may be about to get its answer.
std::vector<AssignedJob> select_assigned(Connection& connection, const Sql& condition, HostId host,
                                         TimePoint now) {
  std::vector<AssignedJob> jobs;
  const Sql wanted(
      "w.target_nresults - (SELECT COUNT(*) FROM result c WHERE c.workunitid = w.id"
      " AND (c.server_state <> 5 OR (c.outcome = 1 AND c.validate_state <> 2)))");
  connection.each(
      Sql("SELECT {0}, a.multi <> 0, {1}, w.name, w.result_template_file FROM assignment a "
          "STRAIGHT_JOIN workunit w ON w.id = a.workunitid"
          " LEFT JOIN result r ON FALSE WHERE {2} AND w.error_mask = 0"
          " AND (SELECT COUNT(*) FROM result c WHERE c.workunitid = w.id AND c.hostid = {3}) = 0"
          " AND (a.multi <> 0 OR (w.need_validate = 0 AND w.canonical_resultid = 0 AND "
          "w.transition_time >= {4} AND {1} > 0))"
          " ORDER BY a.multi, FIELD(a.target_type, 2, 1, 3), a.id LIMIT {5}",
          job_columns(), wanted, condition, host, now, most_assignments),
      [&](Row& row) {
        AssignedJob& job = jobs.emplace_back(AssignedJob{{read_job(row)}});
        row.read(job.assignment.broadcast, job.assignment.target_nresults, job.name,
                 job.output_template);
      });
  return jobs;
}

}  // namespace

std::vector<AssignedJob> lock_assignments(Connection& connection, const UserRecord& user,
                                          HostId host, const Settings& settings, TimePoint now) {
  const Sql condition("{} AND IF(a.multi <> 0, {}, {})", aimed_at(user, host),
                      settings.broadcast_jobs, settings.targeted_jobs);
  std::vector<AssignedJob> jobs = select_assigned(connection, condition, host, now);
  std::vector<WorkunitId> targeted;
  for (const AssignedJob& job : jobs) {
    if (!job.assignment.broadcast) targeted.push_back(job.assignment.job.workunit);
  }
  if (targeted.empty()) return jobs;

  // Another of the user's hosts may have taken a copy meanwhile, so they are counted again.
  const auto locked = connection.column<WorkunitId>(
      Sql("SELECT id FROM workunit WHERE id IN ({}) FOR UPDATE SKIP LOCKED", targeted));
  return select_assigned(
      connection, Sql("{} AND (a.multi <> 0 OR w.id IN ({}))", condition, locked), host, now);
}

ResultId insert_result(Connection& connection, const SendableResult& job, const std::string& name,
                       std::string_view document, TimePoint now) {
  return ResultId{connection.insert(
      Sql("INSERT INTO result (create_time, workunitid, appid, batch, priority, size_class, "
          "server_state, name, xml_doc_in, xml_doc_out, stderr_out, random)"
          " SELECT {}, id, appid, batch, priority, size_class, {}, {}, {}, '', '', FLOOR(RAND() * "
          "2147483647) FROM workunit WHERE id = {}",
          now, ServerState::unsent, name, Blob{document}, job.workunit))};
}

}  // namespace allot::db
