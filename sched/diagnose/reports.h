// The findings and the counts of a project, as its servers show them. On a large project they take
// too long to make for each page, so the latest are kept in the database, and renewed in the
// background with a small share of its time.
#pragma once

#include <map>
#include <vector>

#include "config/project.h"
#include "db/batches/batches.h"
#include "db/reports/flow.h"
#include "db/reports/inspection.h"
#include "diagnose/findings/findings.h"

namespace allot::diagnose {

struct Census {
  struct BatchLine {
    db::Batch batch;
    db::BatchProgress progress;
    bool paused = false;
  };

  TimePoint time;
  db::JobCounts jobs;
  std::map<AppId, db::QueueDepth> queues;
  std::vector<BatchLine> batches;  // The newest.
};

enum class Age : std::uint8_t {
  fresh,   // Made now, unless the project is large.
  recent,  // For what anybody may ask.
};

[[nodiscard]] Findings surveyed_findings(db::Connection& connection, const config::Project& project,
                                         Age age);
[[nodiscard]] Census census_of(db::Connection& connection, const config::Project& project, Age age);
[[nodiscard]] nlohmann::json measured_versions(db::Connection& connection,
                                               const config::Project& project, Age age);

inline constexpr Seconds survey_period{10};

// Each does nothing while the stored one is recent enough.
void renew_findings(db::Connection& connection, const config::Project& project);
void renew_versions(db::Connection& connection, const config::Project& project);
void renew_census(db::Connection& connection, const config::Project& project);

}  // namespace allot::diagnose
