// The marks in a job's arguments, such as {n}, which stand for something of its own. Pure.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace allot::project {

struct Piece {
  std::string text;  // Of a mark: the name between its braces.
  bool is_mark = false;
  bool follows_dollar = false;
};

// "{x}" is a mark and "{{x}}" is the text "{x}", if `is_name` accepts x. Every other brace is text.
[[nodiscard]] std::vector<Piece> pieces_of(std::string_view word,
                                           const std::function<bool(std::string_view)>& is_name);

// Unlike what awk, JSON and patterns have in their braces.
[[nodiscard]] bool looks_like_a_column(std::string_view text);

}  // namespace allot::project
