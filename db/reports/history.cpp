#include "db/reports/history.h"

#include <algorithm>
#include <utility>

#include "db/core/bulk.h"
#include "db/core/schema.h"

namespace allot::db {
namespace {

std::vector<PastContact> read_contacts(Connection& connection, const Sql& selection) {
  std::vector<PastContact> contacts;
  connection.each(Sql("SELECT host_id, turn, time, request_id, asked, reported, failed,"
                      " exit_status, sent, reason, message, story FROM allot_contact WHERE {}",
                      selection),
                  [&](Row& row) {
                    PastContact& past = contacts.emplace_back();
                    row.read(past.host, past.turn, past.time, past.request_id, past.asked,
                             past.reported, past.failed, past.exit_status, past.sent, past.reason,
                             past.message, past.story);
                  });
  return contacts;
}

void sweep_stretch(Connection& connection, const char* table, const char* key, const Sql& old) {
  constexpr int stretch = 5000;
  const std::string cursor = fmt::format("swept:{}", table);
  const auto from = static_cast<std::int64_t>(read_state(connection, cursor));
  const auto to = connection.value<std::int64_t>(
      Sql("SELECT MAX({1}) FROM (SELECT {1} FROM {0} WHERE {1} > {2} ORDER BY {1} LIMIT {3}) next",
          Sql::trusted(table), Sql::trusted(key), from, stretch));
  if (to != 0) {
    connection.execute(Sql("DELETE FROM {0} WHERE {1} > {2} AND {1} <= {3} AND {4}",
                           Sql::trusted(table), Sql::trusted(key), from, to, old));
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
  for (const PastContact& past : contacts) {
    rows.push_back({{"host_id", past.host},
                    {"slot", past.turn % contacts_kept},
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
                    {"message", Blob{past.message}},
                    {"story", Blob{past.story}}});
  }
  upsert_rows(connection, "allot_contact", rows, 2);
}

std::vector<PastContact> past_contacts(Connection& connection, HostId host) {
  return read_contacts(connection, Sql("host_id = {} ORDER BY time DESC, turn DESC", host));
}

std::optional<PastContact> latest_refusal(Connection& connection, std::string_view reason) {
  auto found =
      read_contacts(connection, Sql("reason = {} ORDER BY refused_at DESC LIMIT 1", reason));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<FailingHost> failing_hosts(Connection& connection, TimePoint since, std::size_t most) {
  const auto suspects = connection.column<HostId>(Sql(
      "SELECT host_id FROM allot_contact WHERE failed_at >= {} ORDER BY failed_at DESC LIMIT 1000",
      since));
  std::vector<FailingHost> hosts;
  connection.each(
      Sql("SELECT host_id, SUM(reported), SUM(failed) AS failures,"
          " (SELECT exit_status FROM allot_contact l WHERE l.host_id = c.host_id AND l.failed > 0"
          "  ORDER BY l.time DESC, l.turn DESC LIMIT 1)"
          " FROM allot_contact c WHERE host_id IN ({}) AND time >= {}"
          " GROUP BY host_id ORDER BY failures DESC, host_id LIMIT {}",
          suspects, since, most),
      [&](Row& row) {
        FailingHost& host = hosts.emplace_back();
        row.read(host.host, host.reported, host.failed, host.exit_status);
      });
  return hosts;
}

void store_requests(Connection& connection, const std::map<HostId, KeptRequest>& requests) {
  std::vector<Cells> rows;
  rows.reserve(requests.size());
  for (const auto& [host, request] : requests) {
    rows.push_back({{"host_id", host}, {"time", request.time}, {"body", Blob{request.body}}});
  }
  upsert_rows(connection, "allot_request", rows, 1);
}

std::optional<KeptRequest> kept_request(Connection& connection, HostId host) {
  std::optional<KeptRequest> found;
  connection.each(Sql("SELECT r.time, r.body, h.userid FROM allot_request r"
                      " JOIN host h ON h.id = r.host_id WHERE r.host_id = {} AND h.userid <> 0",
                      host),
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

void sweep_history(Connection& connection, TimePoint before) {
  sweep_stretch(connection, "allot_contact", "host_id", Sql("time < {}", before));
  // "+ 0" keeps the server within the stretch, and off the index of times.
  sweep_stretch(connection, "allot_request", "host_id", Sql("time + 0 < {}", before));
  sweep_stretch(connection, "allot_forecast", "result_id", Sql("deadline < {}", before));
}

}  // namespace allot::db
