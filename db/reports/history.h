// What is kept of each host's contacts: `allot_contact`, `allot_request` and `allot_forecast`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/core/connection.h"

namespace allot::db {

inline constexpr int contacts_kept = 8;  // For each host.
inline constexpr std::size_t longest_kept_message = 500;
inline constexpr std::size_t longest_kept_request = 65535;

struct PastContact {
  HostId host{};
  std::int64_t turn = 0;  // Counts the host's contacts, and so picks the one that this replaces.
  TimePoint time;
  std::string request_id;
  bool asked = false;  // For work.
  int reported = 0;
  int failed = 0;
  int exit_status = 0;  // Of the last that failed.
  int sent = 0;
  std::string reason;  // These two are set if it asked for work and got none.
  std::string message;
  std::string story;  // The decision's [version] and [send] lines.
};

void store_past_contacts(Connection& connection, std::vector<PastContact> contacts);

// The newest first.
[[nodiscard]] std::vector<PastContact> past_contacts(Connection& connection, HostId host);
[[nodiscard]] std::optional<PastContact> latest_refusal(Connection& connection,
                                                        std::string_view reason);

struct FailingHost {
  HostId host{};
  int reported = 0;  // These two are over its kept contacts.
  int failed = 0;
  int exit_status = 0;
};

// Of the hosts behind the latest thousand contacts with a failure, those that failed most.
[[nodiscard]] std::vector<FailingHost> failing_hosts(Connection& connection, TimePoint since,
                                                     std::size_t most);

struct KeptRequest {
  HostId host{};
  TimePoint time;
  std::string body;
  UserId user{};  // The host's owner. It is read, and not stored.
};

void store_requests(Connection& connection, const std::map<HostId, KeptRequest>& requests);

// Nothing for a host that was merged or deleted.
[[nodiscard]] std::optional<KeptRequest> kept_request(Connection& connection, HostId host);

// The hosts whose requests were kept last, the latest first.
[[nodiscard]] std::vector<HostId> latest_hosts(Connection& connection, std::size_t most);

struct Forecast {
  TimePoint deadline;
  Seconds run_time{};
};

void store_forecasts(Connection& connection, const std::map<ResultId, Forecast>& forecasts);

// Removes them.
[[nodiscard]] std::map<ResultId, Seconds> take_forecasts(Connection& connection,
                                                         const std::vector<ResultId>& results);

// Removes what is older than `before` from the next stretch of each table, round and round.
void sweep_history(Connection& connection, TimePoint before);

}  // namespace allot::db
