#include "db/allot/host_control.h"

#include <array>

#include "db/allot/dedicated_hosts.h"
#include "db/stock/hosts.h"

namespace allot::db {

std::optional<HostRecord> lock_host(Connection& connection, HostId host) {
  const auto hosts = lock_hosts(connection, std::array{host});
  return hosts.empty() ? std::nullopt : std::optional(hosts.begin()->second);
}

void set_blocked(Connection& connection, HostId host, bool blocked) {
  connection.execute(
      Sql("UPDATE host SET max_results_day = {} WHERE id = {}", blocked ? -1 : 0, host));
}

void set_drained(Connection& connection, HostId host, bool drained) {
  connection.execute(drained ? Sql("INSERT IGNORE INTO allot_drained VALUES ({})", host)
                             : Sql("DELETE FROM allot_drained WHERE host_id = {}", host));
}

std::size_t take_back_tasks(Connection& connection, HostId host, TimePoint now) {
  const auto results = connection.column<ResultId>(
      Sql("SELECT id FROM result WHERE hostid = {} AND server_state + 0 = {}", host,
          ServerState::in_progress));
  requeue(connection, results, now);
  connection.execute(
      Sql("UPDATE allot_claim SET state = {} WHERE host_id = {}", Claim::State::aborted, host));
  return results.size();
}

}  // namespace allot::db
