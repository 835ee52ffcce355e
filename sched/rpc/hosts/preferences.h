#pragma once

#include "config/project.h"
#include "db/core/connection.h"
#include "policy/snapshot.h"
#include "rpc/hosts/identify.h"

namespace allot::rpc {

// Sets the preferences that the decision is to honour. The newest computing preferences and the
// cross-project id travel from project to project through the clients, so it stores those that the
// request brings. Returns whether the host should be sent the stored computing preferences.
[[nodiscard]] bool settle_preferences(db::Connection& connection, const config::Project& project,
                                      Identity& identity, policy::Snapshot& snapshot);

}  // namespace allot::rpc
