// Keeping the machine's other users out of a project's inputs, outputs and logs.
#pragma once

#include <vector>

#include "config/project.h"

namespace allot::project {

// Says that we closed the downloads, and so may open them again.
inline constexpr const char* closed_downloads_note = "run/downloads_closed";

// By their names alone: links are not followed. No folder lies inside itself.
[[nodiscard]] bool lies_inside(const fs::path& path, const fs::path& folder);

// One for each machine, or each name of a machine, that the project has run on.
[[nodiscard]] std::vector<fs::path> log_folders(const fs::path& directory);

// Closes those folders inside the project's own to other users, and creates the missing ones. A
// folder stays open to its group if the admin has given it another group, or let the group write.
// What the admin's own web server must read stays open too. Does nothing to a stock project.
void make_private(const config::Project& project);

}  // namespace allot::project
