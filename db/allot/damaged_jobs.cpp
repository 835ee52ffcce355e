#include "db/allot/damaged_jobs.h"

#include "db/allot/indexing.h"
#include "model/jobs/states.h"

namespace allot::db {

void set_aside(Connection& connection, const SendableResult& job, std::string_view fault,
               TimePoint now) {
  connection.execute(Sql(
      "UPDATE result SET server_state = {0}, outcome = {1} WHERE id = {2} AND server_state <> {0}",
      ServerState::over, Outcome::could_not_send, job.result));
  connection.execute(
      Sql("UPDATE workunit SET transition_time = {} WHERE id = {}", now, job.workunit));
  connection.execute(
      Sql("REPLACE INTO allot_damaged VALUES ({}, {}, {})", job.workunit, now, fault));
  unindex_jobs(connection, std::vector{job.result});
}

DamagedJobs damaged_jobs(Connection& connection, TimePoint since) {
  DamagedJobs found;
  connection.each(
      Sql("SELECT w.name, d.fault FROM allot_damaged d STRAIGHT_JOIN workunit w ON w.id = "
          "d.workunit_id"
          " WHERE d.time >= {} AND w.canonical_resultid = 0 AND EXISTS (SELECT 1 FROM result r"
          " WHERE r.workunitid = w.id AND r.outcome + 0 = {}) LIMIT 1000",
          since, Outcome::could_not_send),
      [&](Row& row) {
        if (found.jobs++ == 0) row.read(found.example, found.fault);
      });
  return found;
}

void forget_damaged_jobs(Connection& connection, TimePoint before) {
  connection.execute(Sql("DELETE FROM allot_damaged WHERE time < {} LIMIT 1000", before));
}

}  // namespace allot::db
