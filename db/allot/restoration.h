// What restoring a backup asks of the database.
#pragma once

#include <string>

#include "db/core/connection.h"

namespace allot::db {

[[nodiscard]] bool has_tables(Connection& connection);

// Whether a task that has not been sent has an output of that name.
[[nodiscard]] bool is_output_of_unsent_task(Connection& connection, const std::string& file);

}  // namespace allot::db
