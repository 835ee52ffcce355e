#pragma once

#include "base/files.h"

namespace allot::server {

// Serves until SIGTERM, SIGINT or SIGUSR1, and then finishes the requests that are in flight.
// Call it before starting any thread. `threads` bounds the whole requests that are read at once.
void serve_fastcgi(const fs::path& project_directory, Descriptor listener, int threads);

}  // namespace allot::server
