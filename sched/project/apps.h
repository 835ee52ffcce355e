// Adding apps and their versions. Everything throws with a message for the admin.
#pragma once

#include <string>
#include <vector>

#include "config/project.h"
#include "db/connection.h"
#include "model/catalog.h"

namespace allot::project {

AppId add_app(db::Connection& connection, App app);

[[nodiscard]] App find_app(db::Connection& connection, const std::string& name);

struct NewVersion {
  std::string app;
  std::string version;  // "1.05" is stored as 105.
  std::string platform;
  std::string plan_class;
  bool beta = false;
  std::vector<fs::path> files;  // The main program first.
};

// Signs and publishes the files.
VersionId add_version(db::Connection& connection, const config::Project& project,
                      const NewVersion& wanted);

// `target` is a version's id or, if `version` is given, an app whose versions of that number go.
std::vector<VersionId> deprecate_versions(db::Connection& connection, const std::string& target,
                                          const std::string& version);

}  // namespace allot::project
