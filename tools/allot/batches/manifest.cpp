#include "batches/manifest.h"

#include <algorithm>
#include <array>
#include <fstream>

#include <csv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace allot::batches {
namespace {

constexpr std::array columns_before{"job", "input", "folder"};
constexpr std::array columns_behind{"state", "host", "version", "run_seconds", "reason"};

api::Json cells_of(const api::Json& job) { return job.value("row", api::Json::object()); }

// A spreadsheet would take the others for formulas.
std::string as_text(const std::string& cell) {
  const std::string_view bare = trim(cell);
  const bool is_number = to_number(bare.substr(bare.starts_with('+') ? 1 : 0)).has_value();
  const bool is_risky = bare.find_first_of("=+-@") == 0 || cell.find_first_of("\t\r") == 0;
  return is_risky && !is_number ? '\'' + cell : cell;
}

}  // namespace

std::string first_job_listed_in(const fs::path& folder) {
  const fs::path path = folder / manifest_name;
  if (!fs::exists(path)) return "";
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line) ||
      !line.starts_with(fmt::format("{},", fmt::join(columns_before, ",")))) {
    throw std::runtime_error(
        path.string() + " was not written by Allot; move it away, or collect into another folder");
  }
  // A column's name may hold a line end.
  while (std::ranges::count(line, '"') % 2 == 1 && file) line += static_cast<char>(file.get());
  return std::getline(file >> std::ws, line, ',') ? line : "";
}

std::string source_of(const api::Json& job) {
  return job.contains("row") ? "" : api::text_or_empty(job.at("input"));
}

void add_columns_of(const api::Json& job, std::vector<std::string>& columns) {
  const api::Json cells = cells_of(job);
  for (const auto& cell : cells.items()) {
    if (std::ranges::count(columns, cell.key()) == 0) columns.push_back(cell.key());
  }
}

Manifest::Manifest(const fs::path& folder, std::vector<std::string> columns)
    : path_(folder / manifest_name), draft_(folder / ".manifest"), columns_(std::move(columns)) {
  fs::create_directories(folder);
  file_.reset(std::fopen(draft_.c_str(), "w"));
  if (!file_) throw_errno("cannot write " + path_.string());
  std::vector<std::string> heading(columns_before.begin(), columns_before.end());
  for (std::string name : columns_) {
    while (std::ranges::count(heading, name) + std::ranges::count(columns_behind, name) > 0)
      name.insert(0, "table_");
    heading.push_back(name);
  }
  heading.insert(heading.end(), columns_behind.begin(), columns_behind.end());
  write(heading);
}

void Manifest::add(const api::Json& job, const std::string& folder) {
  std::vector<std::string> cells{job.at("name"), source_of(job),
                                 as_text(folder) == folder ? folder : "./" + folder};
  const api::Json row = cells_of(job);
  for (const std::string& column : columns_) cells.push_back(row.value(column, ""));
  const std::string state = job.at("state");
  cells.push_back(state);

  const bool has_run = (state == "done" || state == "failed") && !job.at("host").is_null();
  cells.push_back(has_run ? job.at("host").dump() : "");
  cells.push_back(has_run ? api::text_or_empty(job.at("version")) : "");
  cells.push_back(has_run ? fmt::format("{:.2f}", job.at("run_seconds").get<double>()) : "");
  cells.push_back(api::text_or_empty(job.at("reason")));
  write(cells);
}

void Manifest::write(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) {
    const std::string text = as_text(valid_utf8(cell));
    if (text.find_first_of(",;\"\t\r\n") == std::string::npos && trim(text) == text) {
      std::fputs(text.c_str(), file_.get());
    } else {
      csv_fwrite(file_.get(), text.data(), text.size());
    }
    std::fputc(&cell == &cells.back() ? '\n' : ',', file_.get());
  }
}

void Manifest::finish() {
  if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0)
    throw_errno("cannot write " + path_.string());
  fs::rename(draft_, path_);
}

}  // namespace allot::batches
