// The small files beside config.xml that steer the scheduler. docs/reference/configuration.md
// describes each.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "config/source_file.h"
#include "model/catalog.h"
#include "model/hosts/preferences.h"
#include "model/pattern.h"

namespace allot::config {

struct DownloadServer {
  int utc_offset = 0;
  std::string url;
};

struct AuxConfig {
  std::string gui_urls;
  std::string project_files;
  std::vector<Pattern> files_to_delete;
  std::vector<DownloadServer> download_servers;
  std::map<std::string, std::vector<Flops>, std::less<>> size_boundaries;  // By app.
  Containers containers;
};

// A file with a fault stays as it is in `last_good`, if there is one. Otherwise its sound lines
// count, and broken XML is left out.
[[nodiscard]] AuxConfig read_aux_config(const fs::path& project, Faults& faults,
                                        const AuxConfig* last_good = nullptr);

// The files of fixed name, whether or not they exist, and those that have to be looked for.
[[nodiscard]] std::vector<fs::path> named_aux_files(const fs::path& project);
[[nodiscard]] std::vector<fs::path> found_aux_files(const fs::path& project);

// What the web pages have stored in kw_prefs/.
[[nodiscard]] Keywords read_keywords(const fs::path& project, UserId user);

}  // namespace allot::config
