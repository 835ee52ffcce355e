// The `host_app_version` table.
#pragma once

#include <map>
#include <span>

#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::db {

using StandingsByHost = std::map<HostId, Standings>;

// Locked, so that a validator's change to a counter is not overwritten.
[[nodiscard]] StandingsByHost lock_standings(Connection& connection, std::span<const HostId> hosts);

// Writes the scheduler's own columns of the rows that are new or changed.
void store_standings(Connection& connection, const StandingsByHost& before,
                     const StandingsByHost& after);

}  // namespace allot::db
