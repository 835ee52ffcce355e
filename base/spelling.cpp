#include "base/spelling.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace allot {
namespace {

// The letters added, dropped, changed or swapped with a neighbour that make `a` into `b`.
std::size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> slips(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& least = slips[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      least = std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1,
                        slips[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        least = std::min(least, slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string_view>& names) {
  constexpr std::size_t longest_name = 254;
  if (word.size() > longest_name) return "";
  // One slip in a short word, and up to three in a long one.
  std::size_t too_many = 2 + std::min<std::size_t>(word.size() / 9, 2);
  std::string_view closest;
  for (const std::string_view name : names) {
    if (const std::size_t slips = slips_between(lower(word), lower(name)); slips < too_many) {
      too_many = slips;
      closest = name;
    }
  }
  return closest.empty() ? "" : fmt::format("; did you mean {}?", closest);
}

}  // namespace allot
