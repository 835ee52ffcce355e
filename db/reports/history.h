// What is kept of each host's contacts: `allot_contact`, `allot_request` and `allot_forecast`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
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

// The hosts behind the latest thousand contacts since then that had a failure, or that reason.
[[nodiscard]] std::set<HostId> hosts_with_failures(Connection& connection, TimePoint since);
[[nodiscard]] std::set<HostId> hosts_refused_for(Connection& connection, std::string_view reason,
                                                 TimePoint since);

// A request that was not let in, with what may show that it came from the host that it names.
struct RefusedContact {
  PastContact contact;
  std::string cpid;
  std::string host_name;
};

// Each host has one place for these, so a stranger cannot push its other contacts out.
void store_refused_contacts(Connection& connection,
                            const std::map<HostId, RefusedContact>& refused);

// Those whose last contact, since then, was refused for its account key.
[[nodiscard]] std::set<HostId> hosts_with_stale_keys(Connection& connection, TimePoint since);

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

[[nodiscard]] TimePoint latest_contact(Connection& connection);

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

// At once, for those that the stock pages have listed as deleted. The sweep finds any others.
void forget_deleted_hosts(Connection& connection);

}  // namespace allot::db
