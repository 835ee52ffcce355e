// html/index.html: the admin's own master page, or else the plain one that the web server shows
// while the scheduler is down.
#pragma once

#include <optional>
#include <string>

#include "config/project.h"

namespace allot::project {

void write_master_file(const fs::path& directory, const std::string& name,
                       const std::string& master_url);

// Nothing if there is no such file, or it is just as some release of Allot wrote it.
[[nodiscard]] std::optional<std::string> admins_master_page(const config::Project& project);

// Makes a file that Allot wrote follow config.xml, and puts back one that was removed, if it may.
void renew_master_file(const config::Project& project);

}  // namespace allot::project
