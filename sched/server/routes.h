#pragma once

#include <string>

#include "base/http.h"
#include "service/scheduler.h"

namespace allot::server {

// The response, with its CGI headers.
[[nodiscard]] std::string respond(service::Scheduler& scheduler, const http::Exchange& exchange);

}  // namespace allot::server
