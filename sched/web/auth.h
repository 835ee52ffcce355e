#pragma once

#include <optional>

#include "base/http.h"
#include "config/project.h"

namespace allot::web {

// The CGI variable by which the private nginx says that a request came over plain HTTP.
inline constexpr const char* clear_text_mark = "ALLOT_CLEAR_TEXT";

// The response for a request that lacks the admin's password, or that has crossed a network in the
// clear. Nothing for any other.
[[nodiscard]] std::optional<http::Response> refuse_unless_admin(const http::Exchange& exchange,
                                                                const config::Project& project);

}  // namespace allot::web
