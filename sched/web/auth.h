#pragma once

#include <optional>

#include "base/http.h"
#include "config/project.h"

namespace allot::web {

// The response for a request that lacks the admin's password. Nothing if it has it.
[[nodiscard]] std::optional<http::Response> refuse_unless_admin(const http::Exchange& exchange,
                                                                const config::Project& project);

}  // namespace allot::web
