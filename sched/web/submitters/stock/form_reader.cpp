#include "web/submitters/stock/form_reader.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.h"
#include "project/jobs/submit_error.h"

namespace allot::web::stock {
namespace {

constexpr std::size_t form_block = 65536;
constexpr std::size_t longest_framing = 4096;
constexpr std::size_t longest_boundary = 200;
constexpr auto nowhere = std::string_view::npos;

project::SubmitError bad_form(const std::string& what) {
  return {project::SubmitError::Kind::invalid, "the posted form " + what};
}

// Of a header such as `form-data; name="request"`. Empty if it has none of that name.
std::string parameter_of(std::string_view header, std::string_view name) {
  for (std::string_view piece : split(header, ";\r\n")) {
    piece = trim(piece);
    if (lower(piece.substr(0, piece.find('='))) != name) continue;
    const std::string_view value = after(piece, "=");
    const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
    return std::string(is_quoted ? value.substr(1, value.size() - 2) : value);
  }
  return "";
}

}  // namespace

FormReader::FormReader(std::string_view content_type, Source source) : source_(std::move(source)) {
  if (!lower(trim(content_type)).starts_with("multipart/form-data")) return;
  const std::string boundary = parameter_of(content_type, "boundary");
  if (boundary.empty() || boundary.size() > longest_boundary)
    throw bad_form("has no usable boundary");
  delimiter_ = "\r\n--" + boundary;
  // What precedes the first delimiter then reads as a value.
  buffer_ = "\r\n";
  in_value_ = true;
}

bool FormReader::fill() {
  buffer_.erase(0, std::exchange(at_, 0));
  const std::size_t had = buffer_.size();
  buffer_.resize(had + form_block);
  buffer_.resize(had + source_(std::span(buffer_).subspan(had)));
  return buffer_.size() > had;
}

std::optional<std::string> FormReader::next_field() {
  for (std::size_t skipped = 0; in_value_;) {
    skipped += next_block().size();
    if (skipped > longest_framing) throw bad_form("holds something that is not wanted");
  }
  std::optional<std::string> name = delimiter_.empty() ? next_pair() : next_part();
  in_value_ = name.has_value();
  return name;
}

std::string_view FormReader::next_block() {
  if (!in_value_) return {};
  const std::string_view block = delimiter_.empty() ? block_of_pair() : block_of_part();
  in_value_ = !block.empty();
  return block;
}

std::optional<std::string> FormReader::next_part() {
  constexpr std::string_view empty_line = "\r\n\r\n";
  for (;;) {
    const std::string_view start = unread().substr(0, longest_framing);
    if (start.starts_with("--")) return std::nullopt;
    if (const std::size_t end = start.find(empty_line); end != nowhere) {
      at_ += end + empty_line.size();
      return parameter_of(start.substr(0, end), "name");
    }
    if (start.size() == longest_framing) throw bad_form("has a part with too long a header");
    if (!fill()) throw bad_form("is cut short");
  }
}

std::string_view FormReader::block_of_part() {
  for (;;) {
    const std::string_view rest = unread();
    const std::size_t end = rest.find(delimiter_);
    if (end == 0) {
      at_ += delimiter_.size();
      return {};
    }
    // The last bytes may be the start of a delimiter.
    const std::size_t sure =
        end != nowhere ? end : rest.size() - std::min(rest.size(), delimiter_.size() - 1);
    at_ += sure;
    if (sure > 0) return rest.substr(0, sure);
    if (!fill()) throw bad_form("is cut short");
  }
}

std::optional<std::string> FormReader::next_pair() {
  for (;;) {
    const std::string_view start = unread().substr(0, longest_framing);
    if (const std::size_t end = start.find('='); end != nowhere) {
      at_ += end + 1;
      return std::string(start.substr(0, end));
    }
    if (start.size() == longest_framing) throw bad_form("has a field with too long a name");
    if (!fill()) return std::nullopt;
  }
}

std::string_view FormReader::block_of_pair() {
  constexpr std::size_t escape_size = 3;
  bool has_more = true;
  while (has_more && unread().size() < escape_size) has_more = fill();
  if (unread().starts_with('&')) {
    ++at_;
    return {};
  }
  decoded_.clear();
  for (std::string_view rest = unread();
       rest.size() >= (has_more ? escape_size : 1) && rest.front() != '&'; rest = unread()) {
    unsigned char byte = 0;
    const bool is_escape = rest.front() == '%' && rest.size() >= escape_size &&
                           std::from_chars(&rest[1], &rest[1] + 2, byte, 16).ptr == &rest[1] + 2;
    if (is_escape) {
      decoded_ += static_cast<char>(byte);
    } else {
      decoded_ += rest.front() == '+' ? ' ' : rest.front();
    }
    at_ += is_escape ? escape_size : 1;
  }
  return decoded_;
}

}  // namespace allot::web::stock
