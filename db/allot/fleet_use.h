// Measuring what each batch takes of the fleet, in `allot_fleet_use`.
#pragma once

#include "db/core/connection.h"
#include "model/jobs/fleet_use.h"
#include "model/settings.h"

namespace allot::db {

// Whether the project's submitters share the fleet by their computing, once there is a submitter.
[[nodiscard]] bool wants_fair_shares(const Settings& settings);

// Counts the tasks in progress, and times the batches whose turn it is. A project without a
// submitter is left alone.
void measure_fleet_use(Connection& connection, TimePoint now);

// `use` is filled when the connection settles.
void defer_fleet_use(Connection& connection, FleetUse& use);

}  // namespace allot::db
