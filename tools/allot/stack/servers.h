// Starting and stopping one of a project's services. Each has a record in run/, and a log.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "base/subprocess.h"
#include "config/project.h"

namespace allot::stack {

inline constexpr const char* database_service = "mariadb";
inline constexpr const char* scheduler_service = "allot-sched";
inline constexpr const char* web_service = "nginx";
inline constexpr const char* keeper_service = "keeper";

// The servers that are kept running for this project, in the order in which they start. None for a
// stock one.
[[nodiscard]] std::vector<std::string> servers_of(const config::Project& project);

[[nodiscard]] fs::path record_of(const fs::path& directory, std::string_view service);
[[nodiscard]] fs::path log_of(const fs::path& directory, std::string_view service);
[[nodiscard]] bool is_running(const fs::path& directory, std::string_view service);

// Held while services are started or stopped, so that commands take turns. Empty if another process
// has held it for all that time.
[[nodiscard]] Descriptor lock_services(const fs::path& directory, std::chrono::seconds patience);

// Returns once it serves. Throws, with the cure where there is one.
[[nodiscard]] Process start_server(const config::Project& project, std::string_view server);

// Asks it to end, and kills it if it does not. It may be suspended, hung or gone.
void stop_service(const fs::path& directory, std::string_view service);

}  // namespace allot::stack
