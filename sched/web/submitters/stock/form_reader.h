// Reading a posted form of any size in bounded memory. Pure.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace allot::web::stock {

// It reads multipart/form-data if the content type says so, and otherwise the form of a URL's
// query. Every member throws SubmitError for a form that is malformed or cut short.
class FormReader {
 public:
  using Source = std::function<std::size_t(std::span<char>)>;  // 0 at the end.

  FormReader(std::string_view content_type, Source source);

  // Moves on to the next field, and returns its name. It passes over no more than a few kilobytes.
  [[nodiscard]] std::optional<std::string> next_field();

  // More of the field's value, which lasts until the next call. Empty at the value's end.
  [[nodiscard]] std::string_view next_block();

 private:
  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer_).substr(at_); }
  bool fill();
  [[nodiscard]] std::optional<std::string> next_part();
  [[nodiscard]] std::optional<std::string> next_pair();
  [[nodiscard]] std::string_view block_of_part();
  [[nodiscard]] std::string_view block_of_pair();

  Source source_;
  std::string delimiter_;  // Empty unless it is multipart.
  std::string buffer_;
  std::size_t at_ = 0;
  std::string decoded_;
  bool in_value_ = false;
};

}  // namespace allot::web::stock
