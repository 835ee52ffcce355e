#pragma once

#include <functional>
#include <span>
#include <string>

#include "service/scheduler.h"

namespace allot::server {

// One HTTP request, as CGI and FastCGI both present it.
struct Exchange {
  std::function<const char*(const char*)> variable;  // Null if it is not set.
  std::function<std::size_t(std::span<char>)> read;  // 0 at the end of the body.
};

// The response, with its CGI headers.
[[nodiscard]] std::string respond(service::Scheduler& scheduler, const Exchange& exchange);

}  // namespace allot::server
