#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "context/request_context.h"
#include "db/core/connection.h"
#include "rpc/dry_run.h"

namespace allot::rpc {

struct Identity {
  UserRecord user;
  bool weak_key = false;  // It may take work, but not change the account.
  HostRecord host;
  Match match = Match::id;
};

// Authenticates each call, and locks its host, creating it if need be. Nothing for a call whose
// key is unknown.
[[nodiscard]] std::vector<std::optional<Identity>> identify(db::Connection& connection,
                                                            std::span<RequestContext* const> calls,
                                                            TimePoint now,
                                                            const DryRun* dry_run = nullptr);

[[nodiscard]] std::string weak_key(const UserRecord& user);

// The host's cross-project id as it is stored: tied to the account. Empty if it sent none.
[[nodiscard]] std::string stored_cpid(const Request& request, const UserRecord& user);

}  // namespace allot::rpc
