#include "project/sweeps/marks.h"

#include <algorithm>
#include <cctype>

namespace allot::project {

std::vector<Piece> pieces_of(std::string_view word,
                             const std::function<bool(std::string_view)>& is_name) {
  std::vector<Piece> pieces;
  const auto add_text = [&](std::string_view text) {
    if (text.empty()) return;
    if (pieces.empty() || pieces.back().is_mark) pieces.emplace_back();
    pieces.back().text += text;
  };
  for (auto close = word.find('}'); close != std::string_view::npos; close = word.find('}')) {
    const std::size_t open = word.rfind('{', close);
    const std::string_view before = word.substr(0, open);
    const std::string_view name = word.substr(open + 1, close - open - 1);
    if (open == std::string_view::npos || !is_name(name)) {
      add_text(word.substr(0, close + 1));
    } else if (before.ends_with('{') && word.substr(close + 1).starts_with('}')) {
      add_text(before);
      add_text(word.substr(open + 1, close++ - open));
    } else {
      add_text(before);
      pieces.push_back({std::string(name), true, before.ends_with('$')});
    }
    word.remove_prefix(close + 1);
  }
  add_text(word);
  return pieces;
}

bool looks_like_a_column(std::string_view text) {
  const auto is_letter = [](unsigned char c) {
    return std::isalpha(c) != 0 || c == '_' || c > 127;
  };
  const auto may_follow = [&](unsigned char c) {
    return is_letter(c) || std::isdigit(c) != 0 || c == '-' || c == '.';
  };
  return !text.empty() && is_letter(static_cast<unsigned char>(text.front())) &&
         std::ranges::all_of(text, may_follow);
}

}  // namespace allot::project
