// BOINC reads meaning into the names of platforms and plan classes.
#pragma once

#include <string_view>

namespace allot::policy {

constexpr bool mentions(std::string_view name, std::string_view word) {
  return name.find(word) != std::string_view::npos;
}

constexpr bool is_64_bit(std::string_view platform) { return mentions(platform, "64"); }

}  // namespace allot::policy
