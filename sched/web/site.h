// What a web server must be told in order to serve a whole project.
#pragma once

#include <string>

#include "config/project.h"

namespace allot::web {

// The inside of an nginx's `http` block, with paths from the project's folder.
[[nodiscard]] std::string private_site(const config::Project& project, const std::string& socket);

// Lines for the admin's own server, whichever <allot_web_server> names.
[[nodiscard]] std::string own_site(const config::Project& project);

}  // namespace allot::web
