#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "context/request_context.h"
#include "db/core/bulk.h"
#include "db/core/connection.h"

namespace allot::rpc {

struct Identity {
  UserRecord user;
  bool weak_key = false;  // It may take work, but not change the account.
  HostRecord host;
  Match match = Match::id;
  bool is_one_too_many = false;  // The host is new, and has been given no row.
};

using Identities = std::vector<std::optional<Identity>>;

// Under Locking::skip, these calls need a host or a user that somebody else has locked.
struct LockedOut : std::exception {
  explicit LockedOut(std::vector<const RequestContext*> which) : calls(std::move(which)) {}
  std::vector<const RequestContext*> calls;
};

// Authenticates each call, and locks its host, creating it if need be. Nothing for a call whose
// key is unknown.
[[nodiscard]] Identities identify(db::Connection& connection,
                                  std::span<RequestContext* const> calls, TimePoint now,
                                  db::Locking locking);

// The same for a request that is only tried. Its counter is not checked, and a new host gets no row
// and no id. `user`, if set, stands in for its key.
[[nodiscard]] std::optional<Identity> recognize(db::Connection& connection, RequestContext& call,
                                                UserId user, TimePoint now);

[[nodiscard]] std::string weak_key(const UserRecord& user);

// The host's cross-project id as it is stored: tied to the account. Empty if it sent none.
[[nodiscard]] std::string stored_cpid(const Request& request, const UserRecord& user);

}  // namespace allot::rpc
