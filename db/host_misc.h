#pragma once

#include <string>

#include "model/request.h"

namespace allot::db {

// The JSON of `host.misc`, from which the stock web pages show a host's client, GPUs and
// virtualisation.
[[nodiscard]] std::string host_misc(const Request& request);

}  // namespace allot::db
