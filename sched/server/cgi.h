#pragma once

#include "base/files.h"

namespace allot::server {

// Answers the request on standard input, then does whatever duties are due.
void serve_cgi(const fs::path& project_directory);

}  // namespace allot::server
