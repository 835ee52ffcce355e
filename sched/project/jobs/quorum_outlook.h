// Whether the accounts and hosts that exist can finish a batch.
#pragma once

#include <optional>
#include <string>

#include "config/project.h"
#include "db/core/connection.h"

namespace allot::project {

// Looks at the batch's oldest jobs that wait for a host. If one can never get its quorum as things
// are, says why and names the cure. An account that has no host yet is counted on for one.
[[nodiscard]] std::optional<std::string> quorum_obstacle(db::Connection& connection,
                                                         const config::Project& project, int batch);

}  // namespace allot::project
