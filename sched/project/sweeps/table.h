// A table of values, as people type it or a spreadsheet saves it.
#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace allot::project {

inline constexpr std::uintmax_t largest_table = 64'000'000;  // In bytes.

struct ValueTable {
  struct Row {
    std::size_t line = 0;
    std::vector<std::string> cells;  // One for each column.
  };

  char separator = ',';
  std::size_t header_line = 0;
  std::vector<std::string> columns;  // One without a name is called "column 3".
  std::vector<Row> rows;
};

// `wanted` are names that the header is likely to hold. They tell it from a title above it, and
// they tell which of comma, semicolon, tab and bar is the separator. Empty rows and repeats of the
// header are left out. Throws SubmitError, with the file and the line.
[[nodiscard]] ValueTable read_table(const fs::path& file, const std::vector<std::string>& wanted);

}  // namespace allot::project
