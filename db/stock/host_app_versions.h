// The `host_app_version` table.
#pragma once

#include <map>
#include <span>

#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::db {

using HostAppVersionsByHost = std::map<HostId, HostAppVersions>;

// Locked, so that a validator's change to a counter is not overwritten. Deferred.
void lock_host_app_versions(Connection& connection, std::span<const HostId> hosts,
                            HostAppVersionsByHost& found);

// Writes the scheduler's own columns of the rows that are new or changed.
void store_host_app_versions(Connection& connection, const HostAppVersionsByHost& before,
                             const HostAppVersionsByHost& after);

}  // namespace allot::db
