// The lines and values of a file in Maui's syntax. A bad value throws std::invalid_argument.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/reservations/dedicated_hosts.h"

namespace allot::config::maui {

// `KEYWORD[name] ATTRIBUTE=value ...`, or `KEYWORD value`.
struct Statement {
  std::string keyword;  // In capitals, like the attributes' names.
  std::string name;
  std::string value;
  std::vector<std::pair<std::string, std::string>> attributes;
};

// Each line that holds something, with its number. Comments are gone, and continued lines joined.
[[nodiscard]] std::vector<std::pair<int, std::string>> lines_of(std::string_view text);

[[nodiscard]] Statement read_statement(std::string_view line);

[[nodiscard]] std::string capitals(std::string_view text);
[[nodiscard]] std::vector<std::string_view> list(std::string_view text);
[[nodiscard]] int whole_number(std::string_view text, int least, int most);

// [[[days:]hours:]minutes:]seconds
[[nodiscard]] std::chrono::seconds duration(std::string_view text);

// The same with at least the hours, because "8:00" would be eight minutes.
[[nodiscard]] std::chrono::seconds clock_time(std::string_view text);

[[nodiscard]] std::bitset<7> weekdays(std::string_view text);

// Such as "short-", "*cb" or "!long".
[[nodiscard]] AccessEntry access_entry(std::string_view text, bool is_group);

}  // namespace allot::config::maui
