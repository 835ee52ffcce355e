#pragma once

#include "config/project.h"
#include "db/core/connection.h"
#include "model/catalog.h"

namespace allot::project {

// What the database and the project's files say together, ready for policy.
[[nodiscard]] Catalog read_catalog(db::Connection& connection, const config::Project& project);

// The same, with the faults of the files that only the database shows. If `platforms` are given,
// the versions for others cannot be sent.
[[nodiscard]] Catalog read_catalog(db::Connection& connection, const config::Project& project,
                                   config::Faults& faults,
                                   const std::vector<std::string>& platforms = {});

}  // namespace allot::project
