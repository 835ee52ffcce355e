// A project's private MariaDB, scheduler, nginx, keeper and clients, which outlive the command that
// starts them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/project.h"
#include "stack/servers.h"

namespace allot::stack {

enum class Keeping : std::uint8_t {
  in_background,
  by_caller,  // Which must go on to keep_servers().
};

// Starts those that are not running, and returns once they serve. If one fails, those that this
// call started are stopped again. Without a number of clients, it starts as many as it last did.
//
// It waits for a first certificate from an authority only in the background. A service manager
// would answer that failure by starting us again and again, until the authority shuts us out.
void bring_up(const config::Project& project, std::optional<int> clients, Keeping keeping);

// Ends within minutes, whatever state the services and other commands are in.
void bring_down(const fs::path& directory);

// With the keeper, if that is missing while a server runs.
[[nodiscard]] std::vector<std::string> stopped_servers(const config::Project& project);

// The servers and the clients, in the order in which they start.
[[nodiscard]] std::vector<std::string> running_services(const fs::path& directory);

}  // namespace allot::stack
