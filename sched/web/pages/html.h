#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

#include "base/http.h"

namespace allot::web {

// A piece of a page. The pattern must be a literal, and every string goes in escaped, for use
// between tags or in a quoted attribute. So text from a host cannot become markup.
//
//   Html("<td>{}</td><td>{:.1f}</td>", host.name, speed)
class Html {
  template <class T>
  struct Safe {
    using type = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;
  };

 public:
  Html() = default;

  template <class... Args>
  explicit Html(fmt::format_string<typename Safe<Args>::type...> pattern, const Args&... args)
      : text_(fmt::format(pattern, safe(args)...)) {}

  Html& operator+=(const Html& more) {
    text_ += more.text_;
    return *this;
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }

 private:
  template <class T>
  static typename Safe<T>::type safe(const T& value) {
    if constexpr (std::same_as<T, Html>) {
      return value.text_;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return escape(value);
    }
  }

  static std::string escape(std::string_view text);

  std::string text_;
};

// A whole page, with its style. It may run no script and load nothing.
[[nodiscard]] http::Response html_page(std::string_view title, const Html& body);

// A section of a page. `layout` holds classes of the style sheet.
[[nodiscard]] Html card(std::string_view title, std::string_view about, const Html& content,
                        std::string_view layout = "");

// What stands in a card that has nothing to show.
[[nodiscard]] Html nothing(std::string_view text);

}  // namespace allot::web
