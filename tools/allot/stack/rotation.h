#pragma once

#include "config/project.h"

namespace allot::stack {

// Turns each log that has reached <allot_log_mb> into "NAME.1", and keeps four such earlier ones.
void rotate_logs(const config::Project& project);

}  // namespace allot::stack
