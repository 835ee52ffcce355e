#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace allot::inquiry {

// Columns of text for a terminal. Control characters in a cell are replaced.
class Table {
 public:
  using Row = std::vector<std::string>;

  explicit Table(Row heading) { add(std::move(heading)); }

  void add(Row row);

  // Under a blank line and the title. Empty if there are no rows.
  [[nodiscard]] std::string text(std::string_view title) const;

 private:
  std::vector<Row> rows_;
  std::vector<std::size_t> widths_;
};

}  // namespace allot::inquiry
