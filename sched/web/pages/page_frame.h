#pragma once

#include <string>

#include "base/html.h"
#include "base/http.h"

namespace allot::web {

using Json = nlohmann::json;

inline constexpr int seconds_between_loads = 15;

// A whole page, whose body is that file of the templates folder. It may run no script and load
// nothing. The browser loads it again after so many seconds, if that is not 0. A value
// "scheduler" makes it a master page, in which clients find that address.
[[nodiscard]] http::Response html_page(const std::string& title, const std::string& file,
                                       const Json& values, int reloads_after = 0);

}  // namespace allot::web
