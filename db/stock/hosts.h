// The `host` table. Every look-up locks the rows that it returns until the transaction ends.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/core/bulk.h"
#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::db {

[[nodiscard]] std::map<HostId, HostRecord> lock_hosts(Connection& connection,
                                                      std::span<const HostId> ids,
                                                      Locking locking = Locking::wait);

// The user's newest host with that stored cross-project id, or with that description.
[[nodiscard]] std::optional<HostRecord> lock_host_with_cpid(Connection& connection, UserId user,
                                                            const std::string& cpid);
[[nodiscard]] std::optional<HostRecord> lock_host_like(Connection& connection, UserId user,
                                                       const Host& host);

// A blank row for store_contacts() to fill in.
[[nodiscard]] HostRecord insert_host(Connection& connection, const UserRecord& user, TimePoint now);

// That has called since then. This takes no lock.
[[nodiscard]] bool has_other_host(Connection& connection, HostId host, TimePoint since);

struct Contact {
  const HostRecord& record;  // As it was before.
  const Request& request;
  int sequence = 0;
  std::string cpid;  // In its stored form. Empty keeps the old one.
  std::string peer_address;
};

void store_contacts(Connection& connection, std::span<const Contact> contacts, TimePoint now,
                    bool with_misc);

void store_trickles(Connection& connection, HostId host, std::span<const Trickle> trickles,
                    TimePoint now);

// The messages that wait for these hosts, which must be locked. They are marked as delivered.
[[nodiscard]] std::map<HostId, std::vector<std::string>> take_messages(
    Connection& connection, std::span<const HostId> hosts);

}  // namespace allot::db
