#include "db/reports/host_lists.h"

#include "db/core/bulk.h"

namespace allot::db {
namespace {

Sql hosts_meeting(const HostSearch& search) {
  const bool ails = search.failing != Failing::no || search.silent;
  Sql from = ails ? Sql("allot_ailing a STRAIGHT_JOIN host h ON h.id = a.host_id") : Sql("host h");
  from += Sql(" WHERE h.userid + 0 > 0 AND h.id > {} AND h.rpc_time >= {}", search.after,
              search.seen_since);
  if (ails) from += Sql(" AND a.failing >= {} AND a.silent >= {}", search.failing, search.silent);
  if (search.user != UserId{}) from += Sql(" AND h.userid = {}", search.user);
  if (search.ids) from += Sql(" AND h.id IN ({})", *search.ids);
  if (!search.name.empty()) {
    from +=
        Sql(" AND LOCATE(LOWER(CONVERT({} USING utf8mb4)),"
            " LOWER(CONVERT(CAST(h.domain_name AS BINARY) USING utf8mb4))) > 0",
            search.name);
  }
  return from;
}

}  // namespace

std::vector<HostLine> find_hosts(Connection& connection, const HostSearch& search) {
  std::vector<HostLine> hosts;
  connection.each(
      Sql("SELECT h.id, h.domain_name, h.userid, (SELECT name FROM user WHERE id = h.userid),"
          " h.rpc_time, h.max_results_day = -1, h.id IN (SELECT host_id FROM allot_drained)"
          " FROM {} ORDER BY h.id LIMIT {}",
          hosts_meeting(search), search.most),
      [&](Row& row) {
        HostLine& host = hosts.emplace_back();
        row.read(host.id, host.name, host.user, host.owner, host.last_contact, host.blocked,
                 host.drained);
      });
  return hosts;
}

std::int64_t count_hosts(Connection& connection, const HostSearch& search) {
  return connection.value<std::int64_t>(Sql("SELECT COUNT(*) FROM {}", hosts_meeting(search)));
}

std::map<HostId, std::vector<PastTask>> tasks_of_hosts(Connection& connection,
                                                       const std::vector<HostId>& hosts,
                                                       std::size_t most) {
  const Sql select(
      "SELECT hostid, id, appid, app_version_id, outcome, validate_state, exit_status,"
      " received_time FROM result");
  std::map<HostId, std::vector<PastTask>> tasks;
  in_batches(hosts, [&](auto some) {
    Sql query = most == 0 ? Sql("{} WHERE hostid IN ({})", select, some) : Sql();
    for (const HostId host : most == 0 ? some.first(0) : some)
      query.add(Sql("({} WHERE hostid = {} ORDER BY id DESC LIMIT {})", select, host, most),
                " UNION ALL ");
    connection.each(query, [&](Row& row) {
      const auto host = row.get<HostId>();
      PastTask& task = tasks[host].emplace_back(PastTask{.host = host});
      Ending& ending = task.ending;
      row.read(ending.result, ending.app, ending.version, ending.outcome, ending.validation,
               ending.exit_status, task.received);
    });
  });
  for (auto& [host, list] : tasks) {
    std::ranges::sort(list, std::greater{}, [](const PastTask& task) {
      return std::pair(task.received, task.ending.result);
    });
  }
  return tasks;
}

void store_ailments(Connection& connection, const std::map<HostId, Ailment>& hosts) {
  std::map<HostId, Ailment> stored;
  connection.each(Sql("SELECT host_id, failing, silent FROM allot_ailing WHERE host_id IN ({})",
                      std::views::keys(hosts)),
                  [&](Row& row) {
                    Ailment& ailment = stored[row.get<HostId>()];
                    row.read(ailment.failing, ailment.silent);
                  });
  std::vector<HostId> well;
  std::vector<Cells> rows;
  for (const auto& [host, ailment] : hosts) {
    if (stored[host] == ailment) continue;
    if (ailment == Ailment{}) {
      well.push_back(host);
    } else {
      rows.push_back({{"host_id", host}, {"failing", ailment.failing}, {"silent", ailment.silent}});
    }
  }
  upsert_rows(connection, "allot_ailing", rows, 1);
  if (!well.empty())
    connection.execute(Sql("DELETE FROM allot_ailing WHERE host_id IN ({})", well));
}

}  // namespace allot::db
