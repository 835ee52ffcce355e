// The handlers of the pages under the scheduler's address.
#pragma once

#include "web/route.h"

namespace allot::web {

[[nodiscard]] http::Response health_page(const PageRequest& request);
[[nodiscard]] http::Response metrics_page(const PageRequest& request);

// The project's status or, with `host` in the query, that of one host.
[[nodiscard]] http::Response admin_page(const PageRequest& request);

// One host's last decisions, for whoever has its token.
[[nodiscard]] http::Response owner_log_page(const PageRequest& request);

}  // namespace allot::web
