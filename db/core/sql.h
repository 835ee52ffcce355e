#pragma once

#include <concepts>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

#include "model/units.h"

namespace allot::db {

// A statement or a part of one. The pattern must be a literal, and every argument goes in as a
// value: strings are quoted, and a range becomes a list. So text from a host cannot become SQL.
//
//   Sql("SELECT id FROM result WHERE name IN ({})", names)
class Sql {
  template <class>
  struct Text {
    using type = std::string;
  };

 public:
  Sql() = default;

  template <class... Args>
  explicit Sql(fmt::format_string<typename Text<Args>::type...> pattern, const Args&... args)
      : text_(fmt::format(pattern, literal(args)...)) {}

  // For a name or a statement that is part of the program.
  [[nodiscard]] static Sql trusted(std::string_view text);

  Sql& operator+=(const Sql& more);

  // Appends `item`, after `separator` unless it is the first.
  void add(const Sql& item, std::string_view separator = ",");

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }

 private:
  template <class T>
  static std::string literal(const T& value) {
    if constexpr (std::same_as<T, Sql>) {
      return value.text_;
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      return quote(value);
    } else if constexpr (std::integral<T>) {
      return fmt::format("{:d}", value);
    } else if constexpr (std::floating_point<T>) {
      return real(value);
    } else if constexpr (std::is_enum_v<T> || std::same_as<T, TimePoint>) {
      return literal(number(value));
    } else if constexpr (std::same_as<T, Seconds>) {
      return real(value.count());
    } else if constexpr (std::ranges::range<T>) {
      std::string list;
      for (const auto& item : value) (list += literal(item)) += ',';
      return list.empty() ? "NULL" : list.substr(0, list.size() - 1);
    } else {
      return real(value.value);
    }
  }

  static std::string quote(std::string_view text);
  static std::string real(double value);

  std::string text_;
};

// A value for a text column, from bytes in no known encoding. A column of single bytes takes them
// as they are. One of UTF-8, which might cut them short, gets '?' for each that it cannot hold.
[[nodiscard]] Sql fitted_to(std::string_view column, const std::string& bytes);

// A text column that people will read. The stock pages once kept UTF-8 in latin1 columns, and now
// keep latin1 there, so one table can hold both.
[[nodiscard]] Sql as_utf8(std::string_view column);

}  // namespace allot::db
