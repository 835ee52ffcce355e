#pragma once

#include <string>

#include "model/hosts/request.h"

namespace allot::db {

// The JSON of `host.misc`, from which the stock web pages show a host's client, GPUs and
// virtualisation.
[[nodiscard]] std::string host_misc(const Request& request);

// The same as "[name|value|...]" groups, for `host.serialnum` in databases without that column.
[[nodiscard]] std::string host_serial_number(const Request& request);

// From either of those two. Empty if the host has no card.
[[nodiscard]] std::string first_gpu_model(std::string_view description);

}  // namespace allot::db
