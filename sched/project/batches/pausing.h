// Stopping a batch that fails from its start.
#pragma once

#include <optional>
#include <string>

#include "db/core/connection.h"

namespace allot::project {

// Returns the reason, if this call has paused it.
std::optional<std::string> pause_if_broken(db::Connection& connection, int batch);

}  // namespace allot::project
