// The stock layout of app versions: apps/<app>/<version>/<platform>[__<plan class>]/.
#pragma once

#include <string>
#include <vector>

#include "project/apps/apps.h"

namespace allot::project {

struct VersionFolder {
  fs::path path;
  std::string app;
  AppVersion version;  // Its number, platform and plan class.
};

// Those three levels down from the project's apps/, or at or under `start`, in order.
[[nodiscard]] std::vector<VersionFolder> find_version_folders(const config::Project& project,
                                                              const fs::path& start);

// Its files, as its version.xml describes them. Throws with a message for the admin.
[[nodiscard]] Release read_release(const VersionFolder& folder);

}  // namespace allot::project
