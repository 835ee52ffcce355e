#pragma once

#include <string>
#include <string_view>

#include "model/hosts/request.h"

namespace allot::wire {

// What it takes to decide a request again: `body` without its key, its addresses, its reports and
// its list of tasks. Empty if that cannot be brought within `most` bytes.
[[nodiscard]] std::string excerpt_of_request(std::string_view body, const Request& request,
                                             std::size_t most);

}  // namespace allot::wire
