// The three pages of a stock web site that a client needs in order to attach by URL.
#pragma once

#include <string>
#include <string_view>

#include "base/http.h"
#include "config/project.h"
#include "db/core/connection.h"

namespace allot::web {

// Only directly under the master URL. A stock site keeps those addresses for itself, so nobody can
// get past its invitation codes by way of the scheduler.
[[nodiscard]] bool is_account_page(const config::Project& project, std::string_view path);

// The XML of the answer, or of the refusal. Throws db::Error.
[[nodiscard]] std::string account_page(db::Connection& connection, const config::Project& project,
                                       std::string_view path, const http::Form& form);

// Tells a client to try again later.
[[nodiscard]] std::string account_page_unavailable();

}  // namespace allot::web
