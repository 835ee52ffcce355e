#pragma once

#include "server/instance.h"

namespace allot::server {

// Answers the request on standard input, and then takes a step of whatever background work is due.
void serve_cgi(const fs::path& project_directory);

// The part of that work which every project has.
void run_periodic_tasks(Instance& instance);

}  // namespace allot::server
