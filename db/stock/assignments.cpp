#include "db/stock/assignments.h"

#include <array>

#include "db/stock/sendable_row.h"
#include "db/stock/workunits.h"

namespace allot::db {
namespace {

constexpr int most_assignments = 1000;

// `assignment.target_type`.
enum class Target : std::uint8_t { everybody = 0, host = 1, user = 2, team = 3 };

Sql aimed_at(const UserRecord& user, HostId host) {
  const auto at = [](Target target, auto id) {
    return Sql("(a.target_type = {} AND a.target_id = {})", target, id);
  };
  return Sql("({} OR {} OR {} OR (a.target_type = {} AND a.multi <> 0))", at(Target::host, host),
             at(Target::user, user.id), at(Target::team, user.team_id > 0 ? user.team_id : -1),
             Target::everybody);
}

// A job whose transition is due may be about to get its answer.
std::vector<AssignedJob> select_assigned(Connection& connection, const Sql& condition, HostId host,
                                         TimePoint now) {
  std::vector<AssignedJob> jobs;
  const Sql wanted(
      "w.target_nresults - (SELECT COUNT(*) FROM result c WHERE c.workunitid = w.id"
      " AND (c.server_state <> {} OR (c.outcome = {} AND c.validate_state <> {})))",
      ServerState::over, Outcome::success, Validation::invalid);
  connection.each(
      Sql("SELECT {0}, a.multi <> 0, {1}, w.name, w.result_template_file FROM assignment a "
          "STRAIGHT_JOIN workunit w ON w.id = a.workunitid"
          " LEFT JOIN result r ON FALSE WHERE {2} AND w.error_mask = 0"
          " AND (SELECT COUNT(*) FROM result c WHERE c.workunitid = w.id AND c.hostid = {3}) = 0"
          " AND (a.multi <> 0 OR (w.need_validate = 0 AND w.canonical_resultid = 0 AND "
          "w.transition_time >= {4} AND {1} > 0))"
          " ORDER BY a.multi, FIELD(a.target_type, {6}), a.id LIMIT {5}",
          job_columns(), wanted, condition, host, now, most_assignments,
          std::array{Target::user, Target::host, Target::team}),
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
  Workunit workunit{.id = job.workunit, .app = job.app, .batch = job.batch};
  connection.each(Sql("SELECT priority, size_class FROM workunit WHERE id = {}", job.workunit),
                  [&](Row& row) { row.read(workunit.priority, workunit.size_class); });
  const Result result{.name = name, .xml = std::string(document), .priority = workunit.priority};
  return ResultId{insert_row(connection, "result", unsent_result(workunit, result, now))};
}

}  // namespace allot::db
