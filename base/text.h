#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace allot {

[[nodiscard]] std::string_view trim(std::string_view text);

// Lower-cases ASCII letters and leaves every other byte alone.
[[nodiscard]] std::string lower(std::string_view text);

[[nodiscard]] bool contains(std::string_view text, std::string_view part);

// What follows the first `marker`; empty if there is none.
[[nodiscard]] std::string_view after(std::string_view text, std::string_view marker);

// The non-empty pieces between any of the `separators`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text,
                                                  std::string_view separators);

[[nodiscard]] std::string replace_all(std::string_view text, std::string_view from,
                                      std::string_view to);

// At most `bytes` bytes from the start, never ending inside a UTF-8 character.
[[nodiscard]] std::string_view head(std::string_view text, std::size_t bytes);

[[nodiscard]] bool is_ascii(std::string_view text);

// Each byte that is no part of a UTF-8 character becomes '?', as it would in the database.
[[nodiscard]] std::string valid_utf8(std::string text);

// Each control character becomes '?', so that the text cannot forge a line or steer a terminal.
[[nodiscard]] std::string printable(std::string text);

// The whole of `text` as a finite number, whatever the locale.
[[nodiscard]] std::optional<double> to_number(std::string_view text);

// The leading "a.b.c" of `text`, with as many parts as it has: "5.10.0-rc3" gives 5, 10, 0.
[[nodiscard]] std::vector<int> dotted_numbers(std::string_view text);

}  // namespace allot
