// Removing a volunteer from a project.
#pragma once

#include "config/project.h"
#include "db/core/connection.h"

namespace allot::project {

struct DeletedAccount {
  std::size_t hosts = 0;
  std::size_t tasks = 0;  // That were in progress, and go to other hosts.
};

// Its key stops working first and its own row goes last, so after an interruption it can be
// repeated. The answers that it has computed stay.
DeletedAccount delete_account(db::Connection& connection, const config::Project& project,
                              UserId user);

}  // namespace allot::project
