#pragma once

#include "base/http.h"
#include "config/project.h"
#include "db/core/connection.h"

namespace allot::web {

// The project at a glance, over the last 3, 24 or 168 `hours`. Any other number means 24.
[[nodiscard]] http::Response status_page(db::Connection& connection, const config::Project& project,
                                         bool stopped, double hours, TimePoint now);

}  // namespace allot::web
