// A project's private MariaDB, scheduler and nginx, which outlive the command that starts them.
#pragma once

#include <string>
#include <vector>

#include "config/project.h"

namespace allot::stack {

// Starts those that are not running, and returns once all three serve. If one fails, those that
// this call started are stopped again.
void bring_up(const config::Project& project);

void bring_down(const fs::path& directory);

[[nodiscard]] std::vector<std::string> running_services(const fs::path& directory);

}  // namespace allot::stack
