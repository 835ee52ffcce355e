#include "db/stock/credit.h"

#include <chrono>
#include <thread>
#include <utility>

#include "db/core/bulk.h"

namespace allot::db {
namespace {

using namespace std::chrono_literals;

void read_balance(Row& row, Balance& balance) {
  row.read(balance.total, balance.daily, balance.updated);
}

void read_average(Row& row, Average& average) {
  row.read(average.count, average.mean, average.variance, average.squares);
}

Cells balance_cells(const Balance& balance) {
  return {{"total_credit", balance.total},
          {"expavg_credit", balance.daily},
          {"expavg_time", balance.updated}};
}

Cells record_cells(const CreditRows::HostVersionKey& key, const HostAppVersion& record) {
  return {{"host_id", key.first},
          {"app_version_id", key.second},
          {"pfc_n", record.pfc.count},
          {"pfc_avg", record.pfc.mean},
          {"et_n", record.seconds_per_flop.count},
          {"et_avg", record.seconds_per_flop.mean},
          {"et_var", record.seconds_per_flop.variance},
          {"et_q", record.seconds_per_flop.squares},
          {"turnaround_n", record.turnaround.count},
          {"turnaround_avg", record.turnaround.mean},
          {"turnaround_var", record.turnaround.variance},
          {"turnaround_q", record.turnaround.squares},
          {"max_jobs_per_day", record.daily_quota},
          {"consecutive_valid", record.consecutive_valid}};
}

void lock_records(Connection& connection, const std::set<HostId>& hosts, CreditRows& rows) {
  connection.each(
      Sql("SELECT host_id, app_version_id, pfc_n, pfc_avg, et_n, et_avg, et_var, et_q,"
          " turnaround_n, turnaround_avg, turnaround_var, turnaround_q, max_jobs_per_day,"
          " consecutive_valid FROM host_app_version WHERE host_id IN ({}) FOR UPDATE",
          hosts),
      [&](Row& row) {
        CreditRows::HostVersionKey key;
        row.read(key.first, key.second);
        HostAppVersion& record = rows.host_versions[key];
        row.read(record.pfc.count, record.pfc.mean);
        read_average(row, record.seconds_per_flop);
        read_average(row, record.turnaround);
        row.read(record.daily_quota, record.consecutive_valid);
      });
}

// Rows that were skipped are asked for again, for as long as `patience`.
template <class Id>
void lock_rows(Connection& connection, std::string_view table, const Sql& columns,
               std::vector<Id> ids, Locking locking, std::chrono::milliseconds patience,
               const auto& visit) {
  const auto end = std::chrono::steady_clock::now() + patience;
  while (!ids.empty()) {
    connection.each(Sql("SELECT id, {} FROM {} WHERE id IN ({}) ORDER BY id {}", columns,
                        Sql::trusted(table), ids, for_update(locking)),
                    [&](Row& row) {
                      const auto id = row.get<Id>();
                      std::erase(ids, id);
                      visit(id, row);
                    });
    ids = existing_ids(connection, table, ids);
    if (ids.empty()) return;
    if (std::chrono::steady_clock::now() > end)
      throw Error(fmt::format("a row of {} is locked", table), Error::lock_timeout);
    std::this_thread::sleep_for(2ms);
  }
}

template <class Rows>
void store_changed(Connection& connection, std::string_view table, const Rows& before,
                   const Rows& after, const auto& cells_of) {
  std::vector<RowChange> changes;
  for (const auto& [id, row] : after) {
    if (row != before.at(id)) changes.push_back({static_cast<std::int64_t>(id), cells_of(row)});
  }
  update_rows(connection, table, changes);
}

}  // namespace

CreditRows lock_credit_rows(Connection& connection,
                            const std::set<CreditRows::HostVersionKey>& records, Locking locking) {
  CreditRows rows;
  if (records.empty()) return rows;
  std::set<HostId> hosts;
  std::set<VersionId> versions;
  for (const auto& [host, version] : records) {
    hosts.insert(host);
    versions.insert(version);
  }
  // A scheduler's group takes less than either. Nothing is waited for longer while a host is held.
  const auto patience = locking == Locking::skip ? 100ms : 1000ms;
  const auto lock = [&](std::string_view table, const Sql& columns, const auto& ids,
                        const auto& visit) {
    lock_rows(connection, table, columns, std::vector(ids.begin(), ids.end()),
              std::exchange(locking, Locking::skip), patience, visit);
  };
  const Sql balance("total_credit, expavg_credit, expavg_time");

  std::set<UserId> users;
  lock("host", Sql("{}, userid, avg_turnaround", balance), hosts, [&](HostId id, Row& row) {
    CreditRows::Host& host = rows.hosts[id];
    read_balance(row, host.credit);
    row.read(host.user, host.turnaround);
    users.insert(host.user);
  });
  lock_records(connection, hosts, rows);
  for (const CreditRows::HostVersionKey& key : records) {
    if (rows.hosts.contains(key.first)) rows.host_versions.try_emplace(key);
  }

  std::set<std::int64_t> teams;
  lock("user", Sql("{}, teamid", balance), users, [&](UserId id, Row& row) {
    CreditRows::User& user = rows.users[id];
    read_balance(row, user.credit);
    row.read(user.team);
    if (user.team != 0) teams.insert(user.team);
  });
  lock("team", balance, teams,
       [&](std::int64_t id, Row& row) { read_balance(row, rows.teams[id]); });
  lock("app_version", Sql("expavg_credit, expavg_time, pfc_n, pfc_avg, pfc_scale"), versions,
       [&](VersionId id, Row& row) {
         CreditRows::Version& version = rows.versions[id];
         row.read(version.credit.daily, version.credit.updated, version.pfc.count, version.pfc.mean,
                  version.scale);
       });
  return rows;
}

void store_credit_rows(Connection& connection, const CreditRows& before, const CreditRows& after) {
  store_changed(connection, "host", before.hosts, after.hosts, [](const CreditRows::Host& host) {
    Cells cells = balance_cells(host.credit);
    cells.emplace_back("avg_turnaround", host.turnaround);
    return cells;
  });
  store_changed(connection, "user", before.users, after.users,
                [](const CreditRows::User& user) { return balance_cells(user.credit); });
  store_changed(connection, "team", before.teams, after.teams, balance_cells);
  store_changed(connection, "app_version", before.versions, after.versions,
                [](const CreditRows::Version& version) {
                  return Cells{{"expavg_credit", version.credit.daily},
                               {"expavg_time", version.credit.updated},
                               {"pfc_n", version.pfc.count},
                               {"pfc_avg", version.pfc.mean}};
                });
  std::vector<Cells> records;
  for (const auto& [key, record] : after.host_versions) {
    if (record != before.host_versions.at(key)) records.push_back(record_cells(key, record));
  }
  upsert_rows(connection, "host_app_version", records, 2);
}

}  // namespace allot::db
