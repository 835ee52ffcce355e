// Catch2, version 2 or 3.
#pragma once

#include <string>

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
inline auto Has(const std::string& part) { return Catch::Matchers::ContainsSubstring(part); }
#else
#include <catch2/catch.hpp>
inline auto Has(const std::string& part) { return Catch::Matchers::Contains(part); }
#endif

// Returns true, and says so in the test's output, if the test lacks what it
// needs.
[[nodiscard]] inline bool skipped_unless(bool available, const std::string& need) {
  if (!available) WARN("SKIPPED: this case needs " + need);
  return !available;
}
