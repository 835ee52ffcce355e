// One host's last contacts, for an admin or for its owner.
#pragma once

#include <string>
#include <string_view>

#include "base/http.h"
#include "db/reports/history.h"
#include "web/pages/view.h"

namespace allot::web {

// "3 tasks", "no work" or "asked for none".
[[nodiscard]] Json outcome_pill(const db::PastContact& contact);

[[nodiscard]] http::Response host_page(const View& view, HostId host);

// It shows the decisions alone, with no name, address or key.
[[nodiscard]] http::Response owner_page(db::Connection& connection, const Catalog& catalog,
                                        HostId host);

}  // namespace allot::web
