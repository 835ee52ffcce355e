#pragma once

#include <memory>

#include "config/project.h"
#include "db/core/connection.h"
#include "model/catalog.h"

namespace allot::project {

// What reservations.cfg says, if it is sound, and otherwise what it said when it last was. Null if
// there is no such file, or no policy. Adds the faults that only the database shows.
[[nodiscard]] std::shared_ptr<const DedicatedHosts> dedicated_hosts_in_force(
    db::Connection& connection, const config::Project& project, const Catalog& catalog,
    config::Faults& faults);

}  // namespace allot::project
