// What an app's versions are judged by. It takes no locks.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "db/core/connection.h"
#include "model/rollout.h"

namespace allot::db {

// Those that hold or have returned one of the app's latest few thousand tasks.
[[nodiscard]] std::vector<HostId> recent_hosts_of(Connection& connection, AppId app);

// Aborted tasks are left out. One that was never returned counts as an error.
[[nodiscard]] std::vector<TrackRecord> track_records(Connection& connection, AppId app,
                                                     std::span<const HostId> hosts);

// How many have ever been sent each version. It reads all of host_app_version.
[[nodiscard]] std::map<VersionId, std::int64_t> hosts_by_version(Connection& connection);

}  // namespace allot::db
