#pragma once

#include "config/project.h"
#include "db/core/connection.h"
#include "policy/snapshot.h"
#include "rpc/hosts/identify.h"

namespace allot::rpc {

// The newest computing preferences and the cross-project id travel from project to project through
// the clients.
struct PreferenceNews {
  bool for_host = false;               // It should be sent the stored computing preferences.
  bool computing_preferences = false;  // These two are the request's, and are to be stored.
  bool cross_project_id = false;
};

// Sets the preferences that the decision is to honour.
[[nodiscard]] PreferenceNews settle_preferences(const config::Project& project, Identity& identity,
                                                policy::Snapshot& snapshot);

void store_preferences(db::Connection& connection, const Request& request, UserId user,
                       const PreferenceNews& news);

}  // namespace allot::rpc
