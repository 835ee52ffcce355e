#include "project/sweeps/table_sweep.h"

#include <algorithm>
#include <memory>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "base/text.h"
#include "model/pattern.h"
#include "project/jobs/submit_error.h"
#include "project/sweeps/marks.h"
#include "project/sweeps/table.h"

namespace allot::project {
namespace {

// Whatever stands in braces, also across the blank between two arguments.
std::vector<std::string> braced_texts(const Arguments& arguments) {
  std::vector<std::string> texts;
  for (const Piece& piece : pieces_of(fmt::to_string(fmt::join(arguments, " ")),
                                      [](std::string_view name) { return !trim(name).empty(); })) {
    if (piece.is_mark) texts.push_back(piece.text);
  }
  return texts;
}

class TableSweep {
 public:
  explicit TableSweep(const Sweep& sweep)
      : file_(sweep.table), table_(read_table(file_, braced_texts(sweep.arguments))) {
    for (const std::string& word : sweep.arguments) patterns_.push_back(parts_of(word));
    for (const std::string& name : braced_texts(sweep.arguments)) {
      if (const auto column = find_column(name); column && !used_.contains(*column))
        throw fault(table_.header_line,
                    fmt::format("{{{}}} holds a blank, so put it in quotes", name));
    }
    if (used_.empty()) {
      throw fault(table_.header_line,
                  "the arguments use no column; write a column's name in braces. " + listing());
    }
    if (table_.rows.empty()) throw fault(table_.header_line, "there are no rows below the header");
    for (const std::size_t column : used_) examine(column, sweep.decimal_comma);
  }

  [[nodiscard]] std::size_t size() const { return table_.rows.size(); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  [[nodiscard]] JobSpec job(std::size_t index) const {
    const std::vector<std::string>& cells = table_.rows[index].cells;
    JobSpec job{.label = std::to_string(index + 1)};
    Expansion expansion;
    for (const std::vector<Part>& parts : patterns_) {
      std::string& argument = job.arguments.emplace_back();
      for (const Part& part : parts) {
        if (part.column) argument += expansion.of(cells[*part.column]);
        argument += part.is_number ? job.label : part.text;
      }
    }
    nlohmann::ordered_json row;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string& name = table_.columns[i];
      row[row.contains(name) ? fmt::format("{} {}", name, i + 1) : name] = cells[i];
    }
    job.row = row.dump();
    return job;
  }

 private:
  struct Part {
    std::string text;
    std::optional<std::size_t> column;
    bool is_number = false;
  };

  [[nodiscard]] std::string at_line(std::size_t line, std::string_view what) const {
    return printable(fmt::format("{}:{}: {}", file_.string(), line, what));
  }

  [[nodiscard]] SubmitError fault(std::size_t line, std::string_view what) const {
    return {SubmitError::Kind::invalid, at_line(line, what)};
  }

  [[nodiscard]] std::string listing() const {
    return fmt::format("The columns are: {}", fmt::join(table_.columns, ", "));
  }

  // Letter case tells only between columns that differ in nothing else.
  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view name) const {
    for (const bool exact : {true, false}) {
      std::vector<std::size_t> found;
      for (std::size_t i = 0; i < table_.columns.size(); ++i) {
        const std::string& column = table_.columns[i];
        if (exact ? column == name : lower(column) == lower(trim(name))) found.push_back(i);
      }
      if (found.size() > 1)
        throw fault(table_.header_line, fmt::format("several columns are called {}", name));
      if (!found.empty()) return found.front();
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string nearest_column(std::string_view name) const {
    return suggestion(name, {table_.columns.begin(), table_.columns.end()});
  }

  std::vector<Part> parts_of(const std::string& word) {
    const auto is_name = [&](std::string_view name) {
      return find_column(name) || find_column(name.substr(0, name.find(':'))) ||
             looks_like_a_column(name) ||
             (name.size() > 4 && contains(name, " ") && !nearest_column(name).empty());
    };
    std::vector<Part> parts;
    for (const Piece& piece : pieces_of(word, is_name)) {
      if (!piece.is_mark) {
        parts.push_back({piece.text});
      } else if (const auto column = find_column(piece.text)) {
        parts.push_back({.column = column});
        used_.insert(*column);
      } else if (piece.text == "n") {
        parts.push_back({.is_number = true});
      } else if (piece.follows_dollar) {
        parts.push_back({'{' + piece.text + '}'});
      } else {
        const std::string hint = nearest_column(piece.text);
        throw fault(table_.header_line,
                    fmt::format("there is no column {0}{1} {2}. For the text {{{0}}} itself, write "
                                "{{{{{0}}}}}",
                                piece.text, hint.empty() ? "." : hint, listing()));
      }
    }
    return parts;
  }

  // A spreadsheet that writes 0,5 also separates its cells with something other than a comma.
  void examine(std::size_t column, bool decimal_comma) {
    const Pattern number_with_comma("^[-+]?[0-9]+(\\.[0-9]{3})*,[0-9]+([eE][-+]?[0-9]+)?$");
    const Pattern spreadsheet_error("^#(DIV/0!|N/A|NAME\\?|NUM!|REF!|VALUE!)$");
    const std::string& name = table_.columns[column];
    const ValueTable::Row* odd = nullptr;
    std::size_t numbers = 0;
    bool has_comma = false;
    for (ValueTable::Row& row : table_.rows) {
      std::string& cell = row.cells[column];
      if (cell.starts_with('#') && spreadsheet_error.found_in(cell))
        throw fault(row.line, fmt::format("{{{}}} is {}, a spreadsheet's error", name, cell));
      const bool with_comma = contains(cell, ",") && number_with_comma.found_in(cell);
      if (with_comma && decimal_comma) cell = replace_all(replace_all(cell, ".", ""), ",", ".");
      if (with_comma && !decimal_comma && table_.separator != ',' &&
          !std::exchange(has_comma, true)) {
        warnings_.push_back(at_line(
            row.line,
            fmt::format(
                "the program gets {} with its comma; for a decimal point, give --decimal-comma",
                cell)));
      }
      const bool is_number = to_number(cell) || (with_comma && table_.separator != ',');
      numbers += is_number ? 1 : 0;
      if (!is_number && (odd == nullptr || (cell.empty() && !odd->cells[column].empty())))
        odd = &row;
    }
    if (odd == nullptr) return;
    if (const std::string& cell = odd->cells[column]; cell.empty()) {
      warnings_.push_back(at_line(odd->line, fmt::format("{{{}}} is empty in this row", name)));
    } else if (2 * numbers >= table_.rows.size()) {
      warnings_.push_back(
          at_line(odd->line,
                  fmt::format("{{{}}} is \"{}\" in this row, and a number in others", name, cell)));
    }
  }

  fs::path file_;
  ValueTable table_;
  std::vector<std::vector<Part>> patterns_;  // One for each argument.
  std::set<std::size_t> used_;
  std::vector<std::string> warnings_;
};

}  // namespace

JobList jobs_of_table(const Sweep& sweep) {
  const auto table = std::make_shared<const TableSweep>(sweep);
  return {table->size(), [table](std::size_t index) { return table->job(index); },
          table->warnings()};
}

}  // namespace allot::project
