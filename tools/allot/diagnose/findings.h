// The checks behind `allot check`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/project.h"
#include "db/core/connection.h"
#include "model/catalog.h"

namespace allot::diagnose {

// An error keeps something from working. A warning may be what the admin means.
enum class Severity : std::uint8_t { error, warning };

struct Finding {
  std::string file;  // Or "database".
  int line = 0;      // 0 for the whole file.
  std::string message;
  Severity severity = Severity::error;
};

using Findings = std::vector<Finding>;

// Unknown, misplaced, repeated and conflicting options.
void check_options(const config::Project& project, Findings& findings);
void check_keys(const config::Project& project, Findings& findings);
void check_class_names(const config::Project& project, Findings& findings);

void check_tables(db::Connection& connection, Findings& findings);
void check_app_names(const config::Project& project, const Catalog& catalog, Findings& findings);
void check_queues(db::Connection& connection, const Catalog& catalog, Findings& findings);

// Versions whose class is undefined, or is met by none of the hosts whose requests are kept.
void check_classes(db::Connection& connection, const config::Project& project,
                   const Catalog& catalog, Findings& findings);

}  // namespace allot::diagnose
