#pragma once

#include <functional>

#include "diagnose/reports.h"
#include "web/route.h"

namespace allot::web {

// All the findings, as this server sees them. `survey` gives those of the database, or throws
// db::Error.
[[nodiscard]] diagnose::Findings server_findings(const PageRequest& request,
                                                 const std::function<diagnose::Findings()>& survey);

}  // namespace allot::web
