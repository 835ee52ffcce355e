// A project's private nginx: its addresses, its ports and its configuration.
#pragma once

#include "base/subprocess.h"
#include "config/project.h"

namespace allot::stack {

inline constexpr const char* scheduler_socket = "run/allot.sock";

// Throws, with the cure, unless a new nginx could have all its ports.
void require_web_ports(const config::Project& project);

// Until an https project has a certificate, this one only answers the authority.
[[nodiscard]] Process start_web_front(const config::Project& project);

// Whether the one that runs has the configuration that a new one would get.
[[nodiscard]] bool is_web_front_current(const config::Project& project);

// Has the one that runs take up the served certificate. Its requests in flight go on.
void reload_web_front(const config::Project& project);

}  // namespace allot::stack
