#pragma once

#include <string_view>

#include "model/hosts/request.h"
#include "wire/limits.h"

namespace allot::wire {

// Throws BadRequest unless `body` is one whole <scheduler_request>, within the limits.
[[nodiscard]] Request read_request(std::string_view body);

}  // namespace allot::wire
