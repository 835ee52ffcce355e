#pragma once

#include <string>

#include "db/connection.h"
#include "model/records.h"

namespace allot::project {

// The account has a random key and no password. Throws with a message for the admin.
[[nodiscard]] UserRecord add_user(db::Connection& connection, const std::string& email,
                                  const std::string& name);

}  // namespace allot::project
