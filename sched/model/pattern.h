#pragma once

#include <memory>
#include <span>
#include <string>

#include <regex.h>

namespace allot {

// A POSIX extended regular expression, case-sensitive and unanchored. Cheap to copy.
class Pattern {
 public:
  // Throws std::invalid_argument, which says what is wrong with the expression.
  explicit Pattern(std::string source);

  [[nodiscard]] bool found_in(const std::string& text) const;
  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  std::string source_;
  std::shared_ptr<regex_t> compiled_;
};

[[nodiscard]] bool any_found_in(std::span<const Pattern> patterns, const std::string& text);

}  // namespace allot
