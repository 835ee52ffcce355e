// Options that take a time or a size.
#pragma once

#include <map>
#include <string>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "base/text.h"

namespace allot {

// Turns "4G" into a bare number. The parser's own transformer would round that to six digits.
inline CLI::Validator with_unit(const std::map<std::string, double>& units, const char* examples) {
  const auto convert = [units, examples](std::string& text) -> std::string {
    const std::size_t digits = text.find_last_of("0123456789.") + 1;
    const std::string unit = lower(trim(std::string_view(text).substr(digits)));
    const auto count = to_number(std::string_view(text).substr(0, digits));
    if (!count || (!unit.empty() && !units.contains(unit)))
      return lower(text) == "inf" ? "" : fmt::format("{} is not like {}", text, examples);
    text = fmt::format("{}", *count * (unit.empty() ? 1 : units.at(unit)));
    return "";
  };
  return {convert, ""};
}

CLI::Option* add_time(CLI::App& command, const char* name, auto& seconds, const char* description) {
  const std::map<std::string, double> units{
      {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  return command.add_option(name, seconds, description)
      ->transform(with_unit(units, "90s, 10m, 2h or 7d"))
      ->type_name("TIME");
}

CLI::Option* add_size(CLI::App& command, const char* name, auto& bytes, const char* description) {
  std::map<std::string, double> units{{"b", 1}};
  double unit = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    unit *= 1024;
    for (const char* ending : {"", "b", "i", "ib"}) units[prefix + ending] = unit;
  }
  return command.add_option(name, bytes, description)
      ->transform(with_unit(units, "500M, 4G or 2e9"))
      ->check(CLI::Range(1.0, 1e18).description(""))
      ->type_name("SIZE");
}

}  // namespace allot
