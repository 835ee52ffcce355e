#pragma once

#include <string>

#include "base/http.h"
#include "config/project.h"

namespace allot::rpc {

// Where a request came from: the web server's peer or, if that is one of the project's trusted
// proxies, the address that it forwards. `project` may be null.
[[nodiscard]] std::string origin_of(const http::Exchange& exchange, const config::Project* project);

}  // namespace allot::rpc
