#pragma once

#include <span>
#include <string>

#include "db/reports/inspection.h"

namespace allot::observe {

// In Prometheus's text format. They are the whole project's, whichever server is asked.
[[nodiscard]] std::string project_metrics(db::Connection& connection,
                                          const std::map<AppId, db::QueueDepth>& queues);

struct FindingCount {
  std::string_view name;
  int errors = 0;
  int warnings = 0;
};

// The few that are there even without a database.
[[nodiscard]] std::string server_metrics(std::span<const FindingCount> findings, bool database_up);

}  // namespace allot::observe
