#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "db/core/bulk.h"
#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::db {

// The users that have one of the authenticators or ids. The server's collation decides what
// matches, so the caller must compare a key again.
[[nodiscard]] std::vector<UserRecord> find_users(Connection& connection,
                                                 std::span<const std::string> authenticators,
                                                 std::span<const UserId> ids);

// Makes the user's other first contacts wait, so that they do not each create the same host.
// Returns false if it was skipped.
[[nodiscard]] bool lock_user(Connection& connection, UserId user, Locking locking);

// It stops at `most`.
[[nodiscard]] int count_hosts_of(Connection& connection, UserId user, int most);

void store_computing_preferences(Connection& connection, UserId user, std::string_view xml);
void store_cross_project_id(Connection& connection, UserId user, std::string_view id);

}  // namespace allot::db
