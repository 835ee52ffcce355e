// Real BOINC clients on the server's own machine, for trying a project out.
#pragma once

#include <string>

#include "base/subprocess.h"
#include "config/project.h"
#include "db/core/connection.h"

namespace allot::stack {

// In the project's folder. It holds the number of clients that `allot up` starts.
inline constexpr const char* client_count_note = "run/clients";

// Prepares clients/<name> and an account of that name. The command starts a client there that
// talks to this project alone.
[[nodiscard]] Command client_command(db::Connection& connection, const config::Project& project,
                                     const std::string& name);

// Trusts the accounts that were made for the clients in the project's folder.
void trust_local_clients(db::Connection& connection, const config::Project& project);

}  // namespace allot::stack
