// Trusted accounts, and who there is to make up a quorum.
#pragma once

#include <vector>

#include "db/core/connection.h"

namespace allot::db {

// A result of that account which waits for a second opinion is looked at again.
void trust_user(Connection& connection, UserId user, TimePoint now);
void distrust_user(Connection& connection, UserId user);

// Leaves an account that has been trusted or distrusted as it is.
void trust_unless_decided(Connection& connection, UserId user, TimePoint now);

// An expression that says whether the account with the id in `column` is trusted.
[[nodiscard]] Sql is_trusted(const Sql& column);

// One that says whether it has had a valid result. Its credit shows that, even after a purge.
[[nodiscard]] Sql is_established(const Sql& column);

struct Participant {
  UserId user{};
  HostId host{};  // None for an account that has no host yet.
  bool trusted = false;
};

// The trusted ones first.
[[nodiscard]] std::vector<Participant> participants(Connection& connection, std::size_t most);

}  // namespace allot::db
