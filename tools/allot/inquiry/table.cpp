#include "inquiry/table.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::inquiry {

void Table::add(Row row) {
  widths_.resize(std::max(widths_.size(), row.size()));
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = printable(valid_utf8(std::move(row[i])));
    // A row's last cell may run on over the columns after it.
    if (i + 1 < row.size()) widths_[i] = std::max(widths_[i], row[i].size());
  }
  rows_.push_back(std::move(row));
}

std::string Table::text(std::string_view title) const {
  if (rows_.size() == 1) return "";
  std::string text = fmt::format("\n{}\n", title);
  for (const Row& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("  {:<{}}", row[i], widths_[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace allot::inquiry
