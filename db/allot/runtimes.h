// The run-time model's tables: `allot_runtime` and `allot_vote`.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "db/core/connection.h"
#include "model/runtime.h"

namespace allot::db {

using RuntimesByHost = std::map<HostId, Runtimes>;

// The lock on a host's row covers its rows here. The three loads are deferred.
void load_runtimes(Connection& connection, std::span<const HostId> hosts, RuntimesByHost& found);
void store_runtimes(Connection& connection, const RuntimesByHost& before,
                    const RuntimesByHost& after);

// A result that was purged counts as valid.
void load_judgements(Connection& connection, const std::vector<ResultId>& results,
                     Judgements& judgements);

// Their users are left unset.
void load_votes(Connection& connection, std::span<const Hardware> hardware,
                std::vector<Vote>& votes);
void store_votes(Connection& connection, std::vector<Vote> votes);

// Members that are not set match everything.
struct RuntimeScope {
  AppId app{};
  VersionId version{};
  HostId host{};
};

// Returns the number of host-and-version pairs that were forgotten.
std::size_t forget_runtimes(Connection& connection, const RuntimeScope& scope);

// Clears the validator's elapsed-time statistics, from which the APR comes, and none of credit's.
void forget_stock_aprs(Connection& connection, const RuntimeScope& scope);

// Forgets the apps whose statistics were reset through the stock admin pages since the last call.
void follow_stock_resets(Connection& connection);

// Removes, from the next stretch of hosts, the rows that are too old, or whose host or version is
// gone.
void sweep_runtimes(Connection& connection);

}  // namespace allot::db
