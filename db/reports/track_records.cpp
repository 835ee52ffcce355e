#include "db/reports/track_records.h"

#include "db/allot/trust.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"
#include "db/stock/host_misc.h"
#include "model/jobs/states.h"

namespace allot::db {
namespace {

constexpr int tasks_of_a_host = 100;
constexpr std::size_t hosts_per_query = 25;

Sql track_fate() {
  using enum TrackRecord::Fate;
  return Sql(
      "CASE WHEN r.server_state = {} THEN {} WHEN r.outcome IN ({}, {}) THEN {}"
      " WHEN r.outcome = {} OR r.validate_state = {} THEN {} WHEN r.validate_state = {} THEN {}"
      " WHEN r.validate_state = {} THEN {} ELSE {} END",
      ServerState::in_progress, running, Outcome::client_error, Outcome::no_reply, error,
      Outcome::validate_error, Validation::invalid, invalid, Validation::valid, valid,
      Validation::inconclusive, disputed, unchecked);
}

void read_entries(Connection& connection, AppId app, std::span<const HostId> hosts,
                  std::map<HostId, TrackRecord>& records) {
  Sql latest;
  for (const HostId host : hosts) {
    // The latest that have ended, and a few of those in progress, which may be thousands.
    latest.add(Sql("(SELECT id FROM result WHERE hostid = {0} AND appid + 0 = {1} AND server_state "
                   "+ 0 = {2}"
                   " ORDER BY id DESC LIMIT {3}) UNION (SELECT id FROM result WHERE hostid = {0}"
                   " AND appid + 0 = {1} ORDER BY id DESC LIMIT 10)",
                   host, app, ServerState::over, tasks_of_a_host),
               " UNION ");
  }
  connection.each(Sql("SELECT r.hostid, r.app_version_id, r.sent_time, {}, IF(r.outcome = {} AND"
                      " r.elapsed_time > 0, w.rsc_fpops_est / r.elapsed_time, 0) FROM ({}) latest"
                      " STRAIGHT_JOIN result r ON r.id = latest.id STRAIGHT_JOIN workunit w ON "
                      "w.id = r.workunitid"
                      " WHERE r.outcome NOT IN ({}, {}) AND r.exit_status NOT "
                      "IN ({}, {}, {})",
                      track_fate(), Outcome::success, latest, Outcome::not_needed,
                      Outcome::detached, exit_status::unstarted_and_late,
                      exit_status::aborted_by_project, exit_status::aborted_by_user),
                  [&](Row& row) {
                    const auto record = records.find(row.get<HostId>());
                    if (record == records.end()) return;
                    TrackRecord::Entry& task = record->second.tasks.emplace_back();
                    row.read(task.version, task.sent, task.fate, task.speed);
                    if (task.fate == TrackRecord::Fate::invalid) task.speed = {};
                  });
}

}  // namespace

// No index has the time of sending. So the ended results are read back from the newest, and also
// from the newest in progress, where the work is when a later batch has overtaken it.
std::vector<HostId> recent_hosts_of(Connection& connection, AppId app) {
  const auto latest = [&](ServerState state, const Sql& column, const Sql& condition, int most) {
    return Sql(
        "(SELECT {} FROM result FORCE INDEX (res_app_state) WHERE appid = {} AND server_state = {}"
        " AND {} ORDER BY id DESC LIMIT {})",
        column, app, state, condition, most);
  };
  const Sql host("hostid");
  const Sql any("TRUE");
  const auto front =
      connection.value<ResultId>(latest(ServerState::in_progress, Sql("id"), any, 1));
  auto hosts = connection.column<HostId>(
      Sql("{} UNION {} UNION {}", latest(ServerState::in_progress, host, any, 20'000),
          latest(ServerState::over, host, any, 5000),
          latest(ServerState::over, host, Sql("id < {}", front), 5000)));
  std::erase(hosts, HostId{});
  return hosts;
}

std::vector<TrackRecord> track_records(Connection& connection, AppId app,
                                       std::span<const HostId> hosts) {
  std::map<HostId, TrackRecord> records;
  connection.each(
      Sql("SELECT id, userid, {}, os_name, p_model, {} FROM host WHERE id IN ({})",
          is_trusted(Sql("userid")),
          has_host_misc(connection) ? Sql("IF(misc > '', misc, serialnum)") : Sql("serialnum"),
          hosts),
      [&](Row& row) {
        const auto id = row.get<HostId>();
        TrackRecord& record = records[id] = {id};
        row.read(record.user, record.trusted, record.os, record.cpu);
        record.cpu = record.cpu.substr(0, record.cpu.find(" ["));
        record.gpu = first_gpu_model(row.get<std::string>());
      });
  in_batches(
      hosts, [&](auto some) { read_entries(connection, app, some, records); }, hosts_per_query);
  std::vector<TrackRecord> all;
  all.reserve(records.size());
  for (auto& [id, record] : records) all.push_back(std::move(record));
  return all;
}

std::map<VersionId, std::int64_t> hosts_by_version(Connection& connection) {
  std::map<VersionId, std::int64_t> counts;
  connection.each(Sql("SELECT app_version_id, COUNT(*) FROM host_app_version GROUP BY 1"),
                  [&](Row& row) { row.read(counts[row.get<VersionId>()]); });
  return counts;
}

}  // namespace allot::db
