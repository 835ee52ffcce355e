// The calls to a stock web site that a client makes in order to attach.
#pragma once

#include "web/route.h"

namespace allot::web {

// Each answers with XML, also when it refuses or the database is down.
[[nodiscard]] http::Response get_project_config(const PageRequest& request);
[[nodiscard]] http::Response create_account(const PageRequest& request);
[[nodiscard]] http::Response lookup_account(const PageRequest& request);
[[nodiscard]] http::Response look_up_login_token(const PageRequest& request);

// Why clients cannot make accounts, for the volunteer. Empty if they can.
[[nodiscard]] std::string obstacle_to_sign_up(const config::Project& project);

}  // namespace allot::web
