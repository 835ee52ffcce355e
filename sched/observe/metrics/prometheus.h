#pragma once

#include <string>

#include "config/project.h"
#include "db/core/connection.h"

namespace allot::observe {

// In Prometheus's text format. They are the whole project's, whichever server is asked.
[[nodiscard]] std::string project_metrics(db::Connection& connection);

// The few that are this server's own, and need no database.
[[nodiscard]] std::string server_metrics(const config::Project& project, bool database_up);

}  // namespace allot::observe
