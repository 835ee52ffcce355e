#include "db/reports/inspection.h"

#include "base/text.h"
#include "model/jobs/states.h"
#include "model/reservations/node.h"

namespace allot::db {
namespace {

WorkunitId workunit_called(Connection& connection, std::string_view name) {
  for (const Sql& query : {Sql("SELECT id FROM workunit WHERE name = {}", name),
                           Sql("SELECT workunitid FROM result WHERE name = {}", name)}) {
    if (const auto id = connection.value<WorkunitId>(query); id != WorkunitId{}) return id;
  }
  return connection.value<WorkunitId>(
      Sql("SELECT id FROM workunit WHERE id = {}", to_number(name).value_or(0)));
}

}  // namespace

std::map<AppId, QueueDepth> queue_depths(Connection& connection) {
  const auto count = [](ServerState state) {
    return Sql("(SELECT COUNT(*) FROM result r WHERE r.appid = a.id AND r.server_state = {})",
               state);
  };
  std::map<AppId, QueueDepth> depths;
  connection.each(Sql("SELECT id, name, deprecated, {}, {} FROM app a", count(ServerState::unsent),
                      count(ServerState::in_progress)),
                  [&](Row& row) {
                    QueueDepth& depth = depths[row.get<AppId>()];
                    row.read(depth.app, depth.deprecated, depth.unsent, depth.in_progress);
                  });
  return depths;
}

std::optional<HostProfile> host_profile(Connection& connection, HostId host) {
  std::optional<HostProfile> found;
  connection.each(Sql("SELECT h.domain_name, h.userid, u.name, h.rpc_time,"
                      " CONCAT_WS(' ', h.os_name, h.os_version), h.p_model, h.p_ncpus, h.p_ngpus,"
                      " h.p_fpops, h.m_nbytes, h.d_free, h.on_frac * h.active_frac,"
                      " h.max_results_day = -1, h.id IN (SELECT host_id FROM allot_drained)"
                      " FROM host h LEFT JOIN user u ON u.id = h.userid WHERE h.id = {}",
                      host),
                  [&](Row& row) {
                    HostProfile& it = found.emplace(HostProfile{host});
                    row.read(it.name, it.user, it.owner, it.last_contact, it.system, it.cpu_model,
                             it.cpus, it.gpus, it.cpu_speed, it.memory, it.disk_free,
                             it.availability, it.banned, it.drained);
                  });
  return found;
}

std::map<HostId, int> cpus_of_hosts(Connection& connection, const std::set<HostId>& hosts) {
  std::map<HostId, int> cpus;
  connection.each(Sql("SELECT id, p_ncpus FROM host WHERE id IN ({})", hosts),
                  [&](Row& row) { row.read(cpus[row.get<HostId>()]); });
  return cpus;
}

std::string owner_key(Connection& connection, HostId host) {
  return connection.value<std::string>(Sql(
      "SELECT u.authenticator FROM host h JOIN user u ON u.id = h.userid WHERE h.id = {}", host));
}

std::optional<JobState> job_state(Connection& connection, std::string_view name) {
  JobState job{workunit_called(connection, name)};
  connection.each(
      Sql("SELECT name, appid, transitioner_flags <> {},"
          " canonical_resultid <> 0 FROM workunit WHERE id = {}",
          Targeting::none, job.id),
      [&](Row& row) { row.read(job.name, job.app, job.assigned, job.has_canonical_result); });
  if (job.name.empty()) return std::nullopt;
  connection.each(
      Sql("SELECT name, server_state, outcome, hostid, EXISTS (SELECT 1 FROM allot_claim"
          " WHERE host_id = r.hostid AND result_id = r.id AND state = {})"
          " FROM result r WHERE workunitid = {} ORDER BY id",
          Claim::State::suspended, job.id),
      [&](Row& row) {
        ResultState& copy = job.copies.emplace_back();
        row.read(copy.name, copy.state, copy.outcome, copy.host, copy.suspended);
      });
  return job;
}

std::string job_name(Connection& connection, WorkunitId job) {
  return connection.value<std::string>(Sql("SELECT name FROM workunit WHERE id = {}", job));
}

int batch_of_job(Connection& connection, WorkunitId job) {
  return connection.value<int>(Sql("SELECT batch FROM workunit WHERE id = {}", job));
}

std::int64_t copies_ahead_of(Connection& connection, const SendableResult& job) {
  return connection.value<std::int64_t>(
      Sql("SELECT COUNT(*) FROM result WHERE appid = {0} AND server_state = {1}"
          " AND (priority > {2} OR (priority = {2} AND workunitid < {3}))",
          job.app, ServerState::unsent, job.priority, job.workunit));
}

}  // namespace allot::db
