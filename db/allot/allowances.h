// The states of the allowances, which all of a project's servers share.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "db/core/connection.h"

namespace allot::db {

// Whose allowance it is, and of what. The numbers are stored.
struct Spender {
  enum class Of : std::uint8_t { guesses = 0, accounts = 1, hosts = 2, failures = 3, log_ins = 4 };

  Of kind{};
  UserId user{};        // None for an address's own.
  std::string address;  // Empty for an account's own.

  friend auto operator<=>(const Spender&, const Spender&) = default;
};

using Allowances = std::map<Spender, Seconds>;

// Whoever else wants one of them waits until the transaction ends.
[[nodiscard]] Allowances lock_allowances(Connection& connection, const std::set<Spender>& spenders);
void store_allowances(Connection& connection, const Allowances& allowances);

// An expression for the state of that allowance of the account whose id is in `column`.
[[nodiscard]] Sql allowance_state(Spender::Of kind, const Sql& column);

// Removes some of those that are whole again.
void sweep_allowances(Connection& connection, TimePoint now);

}  // namespace allot::db
