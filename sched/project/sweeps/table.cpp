#include "project/sweeps/table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <utility>

#include <csv.h>
#include <fmt/format.h>

#include "base/text.h"
#include "model/pattern.h"
#include "project/jobs/submit_error.h"

namespace allot::project {
namespace {

using TableRow = ValueTable::Row;

constexpr std::size_t rows_for_a_guess = 200;
constexpr std::size_t most_rows_above_header = 50;

SubmitError table_fault(const fs::path& file, std::size_t line, std::string_view what) {
  return {SubmitError::Kind::invalid, fmt::format("{}:{}: {}", file.string(), line, what)};
}

std::ptrdiff_t count_filled(std::span<const std::string> cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !trim(cell).empty(); });
}

struct ParsedRows {
  std::vector<TableRow> rows;     // Without the empty ones.
  std::size_t line_of_fault = 0;  // Of a quote that is not closed where it should be.
};

// It is fed a byte at a time, to count lines and to be strict inside quotes only. A stray quote
// there would swallow the rows that follow, and one elsewhere is plain text, as in JSON.
ParsedRows parse_rows(std::string_view text, char separator, std::size_t most) {
  struct Reading : ParsedRows {
    TableRow row;
  } reading;
  const auto end_cell = [](void* bytes, std::size_t size, void* state) {
    static_cast<Reading*>(state)->row.cells.emplace_back(static_cast<const char*>(bytes), size);
  };
  const auto end_row = [](int /*terminator*/, void* state) {
    auto& self = *static_cast<Reading*>(state);
    TableRow row = std::exchange(self.row, {});
    if (count_filled(row.cells) > 0) self.rows.push_back(std::move(row));
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  if (separator == '\t')
    csv_set_space_func(&parser, [](unsigned char c) { return c == ' ' ? 1 : 0; });

  const auto be_strict_in_quotes = [&] {
    csv_set_opts(&parser, parser.quoted != 0 ? CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL
                                             : CSV_APPEND_NULL);
  };
  std::size_t line = 1;
  bool sound = true;
  for (std::size_t at = 0; sound && at < text.size() && reading.rows.size() < most; ++at) {
    const bool ends_line = text[at] == '\n' || (text[at] == '\r' && text.substr(at, 2) != "\r\n");
    if (reading.row.cells.empty() && parser.entry_pos == 0 && parser.quoted == 0)
      reading.row.line = line;
    be_strict_in_quotes();
    sound = csv_parse(&parser, &text[at], 1, end_cell, end_row, &reading) == 1;
    line += ends_line ? 1 : 0;
  }
  be_strict_in_quotes();
  if (!sound || (reading.rows.size() < most && csv_fini(&parser, end_cell, end_row, &reading) != 0))
    reading.line_of_fault = reading.row.line;
  return {std::move(reading.rows), reading.line_of_fault};
}

// Up to its last name.
std::size_t width_of(const TableRow& header) {
  std::size_t width = header.cells.size();
  while (trim(header.cells[width - 1]).empty()) --width;
  return width;
}

bool fits_under(const TableRow& row, std::size_t width) {
  return row.cells.size() >= width && count_filled(std::span(row.cells).subspan(width)) == 0;
}

struct TableLayout {
  char separator = ',';
  std::size_t header = 0;  // Among the rows that are not empty.
};

// The header is the first row that holds most of the wanted names, has the rows below fit under it,
// and has most names.
TableLayout guess_layout(std::string_view text, const std::vector<std::string>& wanted) {
  TableLayout best;
  std::tuple<std::ptrdiff_t, bool, std::ptrdiff_t> best_score;
  for (const char separator : {',', ';', '\t', '|'}) {
    const ParsedRows sample = parse_rows(text, separator, rows_for_a_guess);
    for (std::size_t i = 0; i < std::min(sample.rows.size(), most_rows_above_header); ++i) {
      const TableRow& header = sample.rows[i];
      const auto is_there = [&](const std::string& name) {
        return std::ranges::any_of(header.cells, [&](const std::string& cell) {
          return lower(trim(cell)) == lower(trim(name));
        });
      };
      const auto fits = [&](const TableRow& row) { return fits_under(row, width_of(header)); };
      const std::span below = std::span(sample.rows).subspan(i + 1);
      const std::tuple score(std::ranges::count_if(wanted, is_there),
                             sample.line_of_fault == 0 && std::ranges::all_of(below, fits),
                             count_filled(header.cells));
      if (score > best_score) best = {separator, i};
      best_score = std::max(score, best_score);
    }
  }
  return best;
}

std::string text_of_table(const fs::path& file) {
  if (fs::is_regular_file(file) && fs::file_size(file) > largest_table) {
    throw SubmitError(
        SubmitError::Kind::too_large,
        fmt::format("{} has {} bytes, and the limit is {}; split it into several batches",
                    file.string(), fs::file_size(file), largest_table));
  }
  std::string text = read_file(file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const auto bad =
      std::min(std::ranges::mismatch(text, valid_utf8(text)).in1, std::ranges::find(text, '\0'));
  if (bad != text.end()) {
    throw table_fault(file, static_cast<std::size_t>(std::count(text.begin(), bad, '\n')) + 1,
                      R"(this is not text in UTF-8; save the table as "CSV UTF-8")");
  }
  return text;
}

// The line under the header of a table in Markdown.
bool is_rule(const TableRow& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return cell.empty() ||
           (contains(cell, "--") && cell.find_first_not_of("-:") == std::string::npos);
  });
}

// Nothing if the column holds anything but numbers.
std::optional<double> sum_of_column(std::span<const TableRow> rows, std::size_t column) {
  double sum = 0;
  for (const TableRow& row : rows) {
    const auto value = to_number(replace_all(row.cells[column], ",", "."));
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum;
}

// Either would make a job that nobody meant. Both could also be rows like any other.
void refuse_units_and_totals(const fs::path& file, const ValueTable& table) {
  const std::span<const TableRow> rows = table.rows;
  if (rows.size() < 3) return;
  const Pattern unit(R"(^(-|\([^0-9].*\)|\[[^0-9].*\])$)");
  const Pattern total("^(grand |sub)?(totals?|sum|summe|gesamt):?$");
  const auto has = [](const TableRow& row, const auto& holds) {
    return std::ranges::any_of(row.cells, holds);
  };
  const bool may_be_units =
      !has(rows.front(), [](const std::string& cell) { return to_number(cell).has_value(); });
  const bool may_be_total =
      has(rows.back(), [&](const std::string& cell) { return total.found_in(lower(cell)); });
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (may_be_units && unit.found_in(rows.front().cells[i]) && sum_of_column(rows.subspan(1), i))
      throw table_fault(
          file, rows.front().line,
          "this looks like a row of units; remove it, or move it down if it is a job");
    const auto above = may_be_total ? sum_of_column(rows.first(rows.size() - 1), i) : std::nullopt;
    if (above && std::abs(sum_of_column(rows.last(1), i).value_or(HUGE_VAL) - *above) <=
                     1e-3 * std::abs(*above))
      throw table_fault(file, rows.back().line,
                        "this looks like a row of totals; remove it, or move it up if it is a job");
  }
}

void name_columns(ValueTable& table) {
  for (std::size_t i = table.columns.size(); i-- > 0;) {
    std::string& name = table.columns[i];
    name = std::string(trim(name));
    if (!name.empty()) continue;
    name = fmt::format("column {}", i + 1);
    if (std::ranges::any_of(table.rows, [&](const TableRow& row) { return !row.cells[i].empty(); }))
      continue;
    const auto place = static_cast<std::ptrdiff_t>(i);
    table.columns.erase(table.columns.begin() + place);
    for (TableRow& row : table.rows) row.cells.erase(row.cells.begin() + place);
  }
}

}  // namespace

ValueTable read_table(const fs::path& file, const std::vector<std::string>& wanted) {
  const std::string text = text_of_table(file);
  const TableLayout layout = guess_layout(text, wanted);
  ParsedRows parsed = parse_rows(text, layout.separator, std::numeric_limits<std::size_t>::max());
  if (parsed.line_of_fault != 0) {
    throw table_fault(file, parsed.line_of_fault,
                      "a cell starts with a quote and does not end with it; put the whole cell in "
                      "quotes, and double each quote inside");
  }
  if (parsed.rows.empty()) throw table_fault(file, 1, "the table is empty");

  const TableRow& header = parsed.rows[layout.header];
  const std::size_t width = width_of(header);
  ValueTable table{layout.separator, header.line, header.cells};
  table.columns.resize(width);
  for (TableRow& row : std::span(parsed.rows).subspan(layout.header + 1)) {
    if (row.cells.front() == "```") continue;  // Around a table that was copied from Markdown.
    if (!fits_under(row, width)) {
      throw table_fault(file, row.line,
                        fmt::format("this row has {} cell(s), and the header in line {} has {}",
                                    row.cells.size(), header.line, width));
    }
    row.cells.resize(width);
    if (row.cells == table.columns || (layout.separator == '|' && is_rule(row))) continue;
    for (std::string& cell : row.cells) {
      if (contains(cell, "\r")) cell = replace_all(replace_all(cell, "\r\n", "\n"), "\r", "\n");
    }
    table.rows.push_back(std::move(row));
  }
  name_columns(table);
  refuse_units_and_totals(file, table);
  return table;
}

}  // namespace allot::project
