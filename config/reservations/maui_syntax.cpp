#include "config/reservations/maui_syntax.h"

#include <array>
#include <cctype>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::config::maui {
namespace {

[[noreturn]] void expected(std::string_view what, std::string_view found) {
  throw std::invalid_argument(fmt::format("expected {}, not \"{}\"", what, head(found, 60)));
}

// Blanks separate nothing beside a comma, a semicolon or an attribute's own "=". A later "=" is an
// affinity.
bool runs_on(std::string_view word, std::string_view next) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) return next.starts_with('=');
  return equals + 1 == word.size() || word.ends_with(',') || word.ends_with(';') ||
         next.starts_with(',') || next.starts_with(';');
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, " \t")) {
    if (words.empty() || !runs_on(words.back(), word)) words.emplace_back();
    words.back() += word;
  }
  return words;
}

}  // namespace

std::vector<std::pair<int, std::string>> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::string plain =
      replace_all(replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n"), "\xC2\xA0", " ");
  text = plain;
  std::vector<std::pair<int, std::string>> lines;
  bool continues = false;
  for (int number = 1; !text.empty(); ++number, text = after(text, "\n")) {
    std::string_view line = trim(text.substr(0, text.find_first_of("#\n")));
    if (line.empty()) continue;
    if (!continues) lines.emplace_back(number, "");
    continues = line.ends_with('\\');
    if (continues) line.remove_suffix(1);
    (lines.back().second += line) += ' ';
  }
  return lines;
}

Statement read_statement(std::string_view line) {
  if (contains(line, std::string_view("\0", 1)))
    throw std::invalid_argument("the line holds NUL bytes; save the file as UTF-8");
  Statement statement{capitals(line.substr(0, line.find_first_of("[= \t")))};
  const std::string_view rest = trim(line.substr(statement.keyword.size()));
  if (!rest.starts_with('[')) {
    statement.value = trim(rest.substr(rest.starts_with('=') ? 1 : 0));
    return statement;
  }
  statement.name = trim(rest.substr(1, rest.find(']') - 1));
  if (!contains(rest, "]") || statement.name.empty() || statement.name.size() > 100 ||
      statement.name.find_first_of(" \t[") != std::string::npos) {
    expected("one name in square brackets", rest);
  }
  for (const std::string& word : words_of(after(rest, "]"))) {
    if (after(word, "=").empty()) expected("ATTRIBUTE=value", word);
    statement.attributes.emplace_back(capitals(word.substr(0, word.find('='))), after(word, "="));
  }
  return statement;
}

std::string capitals(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return result;
}

std::vector<std::string_view> list(std::string_view text) { return split(text, ",:"); }

int whole_number(std::string_view text, int least, int most) {
  const double value = to_number(text).value_or(-1);
  if (value < least || value > most || value != std::floor(value))
    expected(fmt::format("a whole number from {} to {}", least, most), text);
  return static_cast<int>(value);
}

std::chrono::seconds duration(std::string_view text) {
  static constexpr std::array<std::int64_t, 4> units{86400, 3600, 60, 1};
  const auto parts = split(text, ":");
  if (parts.size() > units.size() || std::ssize(parts) != std::ranges::count(text, ':') + 1 ||
      text.find_first_not_of("0123456789:") != std::string_view::npos) {
    expected("a time such as 01:30:00", text);
  }
  std::int64_t seconds = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::int64_t unit = units.at(units.size() - parts.size() + i);
    const int most_in_place = unit == 3600 ? 23 : 59;
    seconds += unit * whole_number(parts[i], 0,
                                   i == 0 ? static_cast<int>(1'000'000'000 / unit) : most_in_place);
  }
  return std::chrono::seconds{seconds};
}

std::chrono::seconds clock_time(std::string_view text) {
  if (std::ranges::count(text, ':') < 2)
    expected("hours, minutes and seconds, such as 8:00:00", text);
  return duration(text);
}

std::bitset<7> weekdays(std::string_view text) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"});
  std::bitset<7> days;
  for (const std::string_view word : list(text)) {
    const std::string day = lower(word);
    const auto* name = std::ranges::find_if(
        names, [&](std::string_view full) { return day.size() >= 3 && full.starts_with(day); });
    if (name != names.end()) {
      days.set(static_cast<std::size_t>(name - names.begin()));
    } else if (day == "all") {
      days.set();
    } else {
      expected("days such as MON,TUE or ALL", word);
    }
  }
  if (days.none()) expected("days such as MON,TUE or ALL", text);
  return days;
}

AccessEntry access_entry(std::string_view text, bool is_group) {
  const std::size_t first = text.find_first_not_of("*!");
  const std::size_t last = text.find_last_not_of("+=-*");
  if (first == std::string_view::npos || last == std::string_view::npos || last < first)
    expected("a name", text);
  const std::string marks = fmt::format("{}{}", text.substr(0, first), text.substr(last + 1));
  AccessEntry entry{.is_group = is_group,
                    .name = lower(text.substr(first, last + 1 - first)),
                    .required = contains(marks, "*"),
                    .denied = contains(marks, "!")};
  if (contains(marks, "=")) entry.affinity = Affinity::neutral;
  if (contains(marks, "-")) entry.affinity = Affinity::last_resort;
  if (contains(entry.name, "=")) expected("a name", text);
  if (entry.required && entry.denied) expected("either * or !", text);
  return entry;
}

}  // namespace allot::config::maui
