#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace allot {

// "; did you mean X?" if one of the names is a slip or two away from `word`, and otherwise empty.
[[nodiscard]] std::string suggestion(std::string_view word,
                                     const std::vector<std::string_view>& names);

}  // namespace allot
