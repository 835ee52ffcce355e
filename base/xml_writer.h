#pragma once

#include <concepts>
#include <iterator>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/xml.h"

namespace allot::xml {

// Writes one element to a line, as clients before 6.13.1 need. Text is escaped; only raw() is not.
class Writer {
 public:
  void open(std::string_view name) { print("<{}>\n", name); }
  void close(std::string_view name) { print("</{}>\n", name); }

  void flag(std::string_view name, bool set = true) {
    if (set) print("<{}/>\n", name);
  }
  void field(std::string_view name, std::string_view text) {
    print("<{0}>{1}</{0}>\n", name, escape(text));
  }
  void field(std::string_view name, double value) { print("<{0}>{1:f}</{0}>\n", name, value); }
  void field(std::string_view name, std::integral auto value) {
    print("<{0}>{1:d}</{0}>\n", name, value);
  }

  void raw(std::string_view xml) {
    out_ += xml;
    if (!xml.empty() && !xml.ends_with('\n')) out_ += '\n';
  }

  [[nodiscard]] std::string take() && { return std::move(out_); }

 private:
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
  }

  std::string out_;
};

// One element as a Writer writes it, for a document that is put together from parts.
[[nodiscard]] std::string element(std::string_view name, const auto& value) {
  Writer out;
  out.field(name, value);
  return std::move(out).take();
}

// The same around XML that has been written already.
[[nodiscard]] inline std::string parent(std::string_view name, std::string_view children) {
  Writer out;
  out.open(name);
  out.raw(children);
  out.close(name);
  return std::move(out).take();
}

}  // namespace allot::xml
