// One host's last contacts, for an admin or for its owner.
#pragma once

#include <string>
#include <string_view>

#include "base/http.h"
#include "db/history.h"
#include "service/html.h"

namespace allot::service {

// "3 tasks", "no work" or "asked for none".
[[nodiscard]] Html outcome_pill(const db::PastContact& contact);

[[nodiscard]] http::Response host_page(db::Connection& connection, HostId host);

// It shows the decisions alone, with no name, address or key.
[[nodiscard]] http::Response owner_page(db::Connection& connection, HostId host);

// What opens that page. It starts with the host's id, and reveals nothing of the account key.
[[nodiscard]] std::string owner_token(std::string_view account_key, HostId host);

}  // namespace allot::service
