#pragma once

#include <string>

#include "model/hosts/reply.h"
#include "model/hosts/request.h"

namespace allot::wire {

// The reply as the client that sent `request` can read it. `request` is null if it was unreadable;
// the reply must then have no account.
[[nodiscard]] std::string write_reply(const Reply& reply, const Request* request);

}  // namespace allot::wire
