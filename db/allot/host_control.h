// What the admin can do to a host. Each must be called in a transaction that has locked the host.
#pragma once

#include <optional>

#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::db {

[[nodiscard]] std::optional<HostRecord> lock_host(Connection& connection, HostId host);

// A block is the stock ban, so the stock scheduler keeps to it too.
void set_blocked(Connection& connection, HostId host, bool blocked);
void set_drained(Connection& connection, HostId host, bool drained);

// Its tasks in progress go to other hosts, and count against nobody. Returns how many they were.
std::size_t take_back_tasks(Connection& connection, HostId host, TimePoint now);

}  // namespace allot::db
