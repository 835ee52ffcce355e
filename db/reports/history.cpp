#include "db/reports/history.h"

#include <algorithm>
#include <utility>

#include "base/digest.h"
#include "db/core/bulk.h"
#include "db/core/schema.h"

namespace allot::db {
namespace {

// The stock pages either delete an account with its hosts, or give it such a key.
Sql has_owner(std::string_view host_column) {
  return Sql(
      "EXISTS (SELECT 1 FROM host own JOIN user u ON u.id = own.userid WHERE own.id = {}"
      " AND u.authenticator NOT LIKE 'deleted|_%' ESCAPE '|')",
      Sql::trusted(host_column));
}

std::vector<PastContact> read_contacts(Connection& connection, const Sql& selection) {
  std::vector<PastContact> contacts;
  connection.each(
      Sql("SELECT host_id, turn, time, request_id, asked, reported, failed,"
          " exit_status, sent, reason, message, story FROM allot_contact WHERE {} AND {}",
          has_owner("host_id"), selection),
      [&](Row& row) {
        PastContact& past = contacts.emplace_back();
        row.read(past.host, past.turn, past.time, past.request_id, past.asked, past.reported,
                 past.failed, past.exit_status, past.sent, past.reason, past.message, past.story);
      });
  return contacts;
}

Cells contact_cells(const PastContact& past, std::int64_t slot) {
  return {{"host_id", past.host},
          {"slot", slot},
          {"turn", past.turn},
          {"time", past.time},
          {"request_id", past.request_id},
          {"asked", past.asked},
          {"reported", past.reported},
          {"failed", past.failed},
          {"exit_status", past.exit_status},
          {"sent", past.sent},
          {"failed_at", past.failed > 0 ? past.time : TimePoint{}},
          {"refused_at", past.reason.empty() ? TimePoint{} : past.time},
          {"reason", past.reason},
          {"message", past.message},
          {"story", past.story}};
}

std::set<HostId> hosts_in(Connection& connection, const Sql& contacts) {
  const auto hosts = connection.column<HostId>(Sql("SELECT host_id FROM {} LIMIT 1000", contacts));
  return {hosts.begin(), hosts.end()};
}

void forget_hosts(Connection& connection, const char* table, const std::vector<HostId>& hosts) {
  in_batches(hosts, [&](auto some) {
    connection.execute(Sql("DELETE FROM {} WHERE host_id IN ({})", Sql::trusted(table), some));
  });
}

// `of_hosts` also removes the rows of hosts that have no owner.
void sweep_stretch(Connection& connection, const char* table, const char* key, const Sql& old,
                   bool of_hosts) {
  constexpr int stretch = 5000;
  const std::string cursor = fmt::format("swept:{}", table);
  const auto from = static_cast<std::int64_t>(read_state(connection, cursor));
  const auto to = connection.value<std::int64_t>(
      Sql("SELECT MAX({1}) FROM (SELECT {1} FROM {0} WHERE {1} > {2} ORDER BY {1} LIMIT {3}) next",
          Sql::trusted(table), Sql::trusted(key), from, stretch));
  const Sql rows("FROM {0} WHERE {1} > {2} AND {1} <= {3}", Sql::trusted(table), Sql::trusted(key),
                 from, to);
  if (to != 0) connection.execute(Sql("DELETE {} AND {}", rows, old));
  if (to != 0 && of_hosts) {
    // Chosen first, because a DELETE would lock the hosts and users that it reads.
    forget_hosts(connection, table,
                 connection.column<HostId>(
                     Sql("SELECT host_id FROM (SELECT DISTINCT host_id {}) stretch WHERE NOT {}",
                         rows, has_owner("host_id"))));
  }
  if (to != from) write_state(connection, cursor, static_cast<double>(to));
}

}  // namespace

void store_past_contacts(Connection& connection, std::vector<PastContact> contacts) {
  // In the order of the key, so that two servers cannot deadlock.
  std::ranges::stable_sort(contacts, {}, [](const PastContact& past) {
    return std::pair(past.host, past.turn % contacts_kept);
  });
  std::vector<Cells> rows;
  rows.reserve(contacts.size());
  for (const PastContact& past : contacts)
    rows.push_back(contact_cells(past, past.turn % contacts_kept));
  upsert_rows(connection, "allot_contact", rows, 2);
}

std::vector<PastContact> past_contacts(Connection& connection, HostId host) {
  return read_contacts(connection, Sql("host_id = {} ORDER BY time DESC, turn DESC, slot", host));
}

std::optional<PastContact> latest_refusal(Connection& connection, std::string_view reason) {
  auto found =
      read_contacts(connection, Sql("reason = {} ORDER BY refused_at DESC LIMIT 1", reason));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::set<HostId> hosts_with_failures(Connection& connection, TimePoint since) {
  return hosts_in(connection,
                  Sql("allot_contact WHERE failed_at >= {} ORDER BY failed_at DESC", since));
}

std::set<HostId> hosts_refused_for(Connection& connection, std::string_view reason,
                                   TimePoint since) {
  return hosts_in(
      connection,
      Sql("allot_contact WHERE reason = {} AND refused_at >= {} ORDER BY refused_at DESC", reason,
          since));
}

// The cross-project id is stored with the owner's address, which may have changed with the key.
void store_refused_contacts(Connection& connection,
                            const std::map<HostId, RefusedContact>& refused) {
  if (refused.empty()) return;
  std::vector<Cells> rows;
  connection.each(
      Sql("SELECT h.id, h.host_cpid, u.email_addr, h.domain_name, h.rpc_seqno FROM host h"
          " JOIN user u ON u.id = h.userid WHERE h.id IN ({}) ORDER BY h.id",
          std::views::keys(refused)),
      [&](Row& row) {
        const RefusedContact& one = refused.at(row.get<HostId>());
        std::string cpid;
        std::string email;
        std::string name;
        std::int64_t sequence = 0;
        row.read(cpid, email, name, sequence);
        if (cpid == md5_hex(one.cpid + email) ||
            (!name.empty() && name == one.host_name && one.contact.turn > sequence))
          rows.push_back(contact_cells(one.contact, contacts_kept));
      });
  upsert_rows(connection, "allot_contact", rows, 2);
}

std::set<HostId> hosts_with_stale_keys(Connection& connection, TimePoint since) {
  return hosts_in(connection,
                  Sql("allot_contact c JOIN host h ON h.id = host_id WHERE reason = 'unknown_key'"
                      " AND refused_at >= {} AND (time, turn) > (h.rpc_time, h.rpc_seqno + 1)"
                      " AND h.max_results_day <> -1",
                      since));
}

TimePoint latest_contact(Connection& connection) {
  return connection.value<TimePoint>(Sql("SELECT MAX(time) FROM allot_request"));
}

void store_requests(Connection& connection, const std::map<HostId, KeptRequest>& requests) {
  std::vector<Cells> rows;
  rows.reserve(requests.size());
  for (const auto& [host, request] : requests) {
    rows.push_back({{"host_id", host}, {"time", request.time}, {"body", request.body}});
  }
  upsert_rows(connection, "allot_request", rows, 1);
}

std::optional<KeptRequest> kept_request(Connection& connection, HostId host) {
  std::optional<KeptRequest> found;
  connection.each(Sql("SELECT r.time, r.body, h.userid FROM allot_request r"
                      " JOIN host h ON h.id = r.host_id WHERE r.host_id = {} AND {}",
                      host, has_owner("r.host_id")),
                  [&](Row& row) {
                    KeptRequest& request = found.emplace(KeptRequest{host});
                    row.read(request.time, request.body, request.user);
                  });
  return found;
}

std::vector<HostId> latest_hosts(Connection& connection, std::size_t most) {
  return connection.column<HostId>(
      Sql("SELECT host_id FROM allot_request ORDER BY time DESC, host_id DESC LIMIT {}", most));
}

void store_forecasts(Connection& connection, const std::map<ResultId, Forecast>& forecasts) {
  std::vector<Cells> rows;
  rows.reserve(forecasts.size());
  for (const auto& [result, forecast] : forecasts) {
    rows.push_back(
        {{"result_id", result}, {"deadline", forecast.deadline}, {"seconds", forecast.run_time}});
  }
  upsert_rows(connection, "allot_forecast", rows, 1);
}

std::map<ResultId, Seconds> take_forecasts(Connection& connection,
                                           const std::vector<ResultId>& results) {
  std::map<ResultId, Seconds> found;
  in_batches(results, [&](auto batch) {
    const Sql rows("allot_forecast FORCE INDEX (PRIMARY) WHERE result_id IN ({})", batch);
    connection.each(Sql("SELECT result_id, seconds FROM {}", rows), [&](Row& row) {
      Seconds& run_time = found[row.get<ResultId>()];
      row.read(run_time);
    });
    connection.execute(Sql("DELETE allot_forecast FROM {}", rows));
  });
  return found;
}

void forget_deleted_hosts(Connection& connection) {
  try {
    for (const char* table : {"allot_contact", "allot_request"}) {
      forget_hosts(
          connection, table,
          connection.column<HostId>(
              Sql("SELECT DISTINCT hostid FROM host_deleted STRAIGHT_JOIN {} ON host_id = hostid",
                  Sql::trusted(table))));
    }
  } catch (const Error& error) {
    if (error.code() != Error::no_such_table) throw;
  }
}

void sweep_history(Connection& connection, TimePoint before) {
  sweep_stretch(connection, "allot_contact", "host_id", Sql("time < {}", before), true);
  // "+ 0" keeps the server within the stretch, and off the index of times.
  sweep_stretch(connection, "allot_request", "host_id", Sql("time + 0 < {}", before), true);
  sweep_stretch(connection, "allot_forecast", "result_id", Sql("deadline < {}", before), false);
}

}  // namespace allot::db
