// A project's private MariaDB, scheduler, nginx and clients, which outlive the command that starts
// them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/project.h"

namespace allot::stack {

// The servers that bring_up() keeps running for this project. None for a stock one.
[[nodiscard]] std::vector<std::string> servers_of(const config::Project& project);

// Starts those that are not running, and returns once they serve. If one fails, those that this
// call started are stopped again. Without a number of clients, it starts as many as it last did.
void bring_up(const config::Project& project, std::optional<int> clients = {});

void bring_down(const fs::path& directory);

[[nodiscard]] std::vector<std::string> stopped_servers(const config::Project& project);

// In the order in which they start.
[[nodiscard]] std::vector<std::string> running_services(const fs::path& directory);

}  // namespace allot::stack
