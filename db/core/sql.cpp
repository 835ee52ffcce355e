#include "db/core/sql.h"

#include <cmath>

#include "base/text.h"

namespace allot::db {

Sql Sql::trusted(std::string_view text) {
  Sql result;
  result.text_ = text;
  return result;
}

Sql& Sql::operator+=(const Sql& more) {
  text_ += more.text_;
  return *this;
}

void Sql::add(const Sql& item, std::string_view separator) {
  if (!text_.empty()) text_ += separator;
  text_ += item.text_;
}

// Right for the character set and SQL mode that every Connection sets.
std::string Sql::quote(std::string_view text) {
  std::string quoted = "'";
  quoted.reserve(text.size() + 2);
  for (const char c : text) {
    if (c == '\'' || c == '\\' || c == '\0') quoted += '\\';
    quoted += c == '\0' ? '0' : c;
  }
  return quoted += '\'';
}

// The shortest text that reads back as the same double.
std::string Sql::real(double value) { return fmt::format("{}", std::isfinite(value) ? value : 0); }

Sql fitted_to(std::string_view column, const std::string& bytes) {
  if (is_ascii(bytes)) return Sql("{}", bytes);
  return Sql(
      "CASE WHEN CHARSET({0}) NOT LIKE 'utf8%' THEN {1} WHEN CHARSET({0}) = 'utf8mb4' THEN {2}"
      " ELSE CAST(CONVERT(CONVERT({2} USING utf8mb4) USING utf8mb3) AS BINARY) END",
      Sql::trusted(column), bytes, valid_utf8(bytes));
}

Sql as_utf8(std::string_view column) {
  return Sql(
      "IF(CONVERT(CAST({0} AS BINARY) USING utf8mb4) = CAST({0} AS BINARY), CAST({0} AS BINARY),"
      " CAST(CONVERT({0} USING utf8mb4) AS BINARY))",
      Sql::trusted(column));
}

}  // namespace allot::db
