// Taking an account's secrets away, and erasing it.
#pragma once

#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::db {

// Stores the key and the password hash, and forgives the guesses at the old ones.
void replace_secrets(Connection& connection, const UserRecord& user);

// With the hosts that were merged into them, which come first.
[[nodiscard]] std::vector<HostId> hosts_ever_of(Connection& connection, UserId user);

// Each commits, and can be repeated. The first returns how many tasks it has given to other hosts.
// Results stay, with numbers that lead to nobody, and lose what their programs printed.
std::size_t erase_host(Connection& connection, HostId host, TimePoint now);
void erase_user(Connection& connection, const UserRecord& user, TimePoint now);

// What the hosts' earlier attempts at retried jobs have printed.
void erase_attempts_on(Connection& connection, const std::vector<HostId>& hosts);

}  // namespace allot::db
