// The three pages of a stock web site that a client needs in order to attach by URL.
#pragma once

#include "web/route.h"

namespace allot::web {

// Each answers with XML, also when it refuses or the database is down.
[[nodiscard]] http::Response get_project_config(const PageRequest& request);
[[nodiscard]] http::Response create_account(const PageRequest& request);
[[nodiscard]] http::Response lookup_account(const PageRequest& request);

}  // namespace allot::web
