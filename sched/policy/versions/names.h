// BOINC reads meaning into the names of platforms and plan classes.
#pragma once

#include <limits>
#include <string_view>

#include "model/units.h"

namespace allot::policy {

constexpr bool mentions(std::string_view name, std::string_view word) {
  return name.find(word) != std::string_view::npos;
}

constexpr bool is_64_bit(std::string_view platform) { return mentions(platform, "64"); }

// The most memory that a task can use. A 32-bit program needs a little of its space for itself.
constexpr Bytes address_space(std::string_view platform) {
  if (is_64_bit(platform)) return {std::numeric_limits<double>::max()};
  if (mentions(platform, "darwin") || mentions(platform, "solaris")) return gigabyte * 4 - megabyte;
  return gigabyte * (mentions(platform, "linux") ? 3 : 2) - megabyte;
}

}  // namespace allot::policy
