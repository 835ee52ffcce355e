#pragma once

#include <optional>

#include "config/project.h"
#include "db/core/connection.h"
#include "diagnose/findings/findings.h"

namespace allot::diagnose {

struct Examination {
  std::optional<config::Project> project;  // Nothing if the files are unusable.
  Findings findings;
};

// Reads the files afresh, and never throws. A `candidate` stands in for config.xml.
[[nodiscard]] Examination examine_files(const fs::path& directory, const fs::path& candidate = {});

// Both throw db::Error only if the database cannot be reached. The first asks whether the files and
// the database fit together. The second also asks whether work is moving.
[[nodiscard]] Findings examine_setup(db::Connection& connection, const config::Project& project);
[[nodiscard]] Findings survey(db::Connection& connection, const config::Project& project);

[[nodiscard]] Finding unreachable_database(const config::Project& project, std::string_view why);

}  // namespace allot::diagnose
