// The pages that volunteers see. All of them work while the database is down.
#pragma once

#include "web/route.h"

namespace allot::web {

// The admin's own html/index.html, if there is one.
[[nodiscard]] http::Response master_page(const PageRequest& request);

// The Manager opens the first after a sign-up, with the account's key in the query. That is never
// read. The second is behind its link for a forgotten password.
[[nodiscard]] http::Response welcome_page(const PageRequest& request);
[[nodiscard]] http::Response lost_password_page(const PageRequest& request);

}  // namespace allot::web
