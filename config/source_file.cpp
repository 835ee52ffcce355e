#include "config/source_file.h"

#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace allot::config {

std::string Fault::text() const { return fmt::format("{}:{}: {}", file, line, message); }

void SourceFile::fault(const xml::Element& element, std::string_view message) {
  faults_.push_back({name_, first_line_ + element.line() - 1, std::string(message)});
}

Fault SourceFile::describe(const xml::SyntaxError& error, std::string_view source) const {
  if (contains(source, std::string_view("\0", 1))) {
    return {name_, 1, "the file holds NUL bytes; save it as UTF-8"};
  }
  return {name_, first_line_ + error.line - 1, error.what};
}

std::nullopt_t SourceFile::wrong_type(const xml::Element& element, std::string_view expected) {
  fault(element, fmt::format(R"(<{}> must be {}, not "{}")", element.name(), expected,
                             head(element.text(), 40)));
  return std::nullopt;
}

std::optional<bool> SourceFile::boolean(const xml::Element& element) {
  const std::string text = lower(element.text());
  if (text.empty() || text == "true") return true;
  if (text == "false") return false;
  if (const auto value = to_number(text)) return *value != 0;
  return wrong_type(element, "1 or 0");
}

// As in the stock programs, 0x starts a hexadecimal number and 0 an octal one.
std::optional<int> SourceFile::integer(const xml::Element& element) {
  const std::string text = element.text();
  char* end = nullptr;
  const long long value = std::strtoll(text.c_str(), &end, 0);
  if (*end != '\0' || !std::in_range<int>(value)) return wrong_type(element, "a whole number");
  return static_cast<int>(value);
}

std::optional<double> SourceFile::real(const xml::Element& element) {
  if (element.text().empty()) return 0;
  if (const auto value = element.number()) return value;
  return wrong_type(element, "a number");
}

std::optional<int> SourceFile::count(const xml::Element& element) {
  const auto value = integer(element);
  return value && *value < 0 ? wrong_type(element, "0 or more") : value;
}

std::optional<double> SourceFile::amount(const xml::Element& element) {
  const auto value = real(element);
  return value && *value < 0 ? wrong_type(element, "0 or more") : value;
}

}  // namespace allot::config
