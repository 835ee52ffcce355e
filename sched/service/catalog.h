#pragma once

#include "config/project.h"
#include "db/connection.h"
#include "model/catalog.h"

namespace allot::service {

// What the database and the project's files say together, ready for policy.
[[nodiscard]] Catalog read_catalog(db::Connection& connection, const config::Project& project);

// The same, with the faults of the files that only the database shows.
[[nodiscard]] Catalog read_catalog(db::Connection& connection, const config::Project& project,
                                   config::Faults& faults);

}  // namespace allot::service
