#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <openssl/asn1.h>

namespace allot {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  // U+0080 to U+009F.
  for (auto at = text.find('\xC2'); at != std::string::npos; at = text.find('\xC2', at + 1)) {
    if ((static_cast<unsigned char>(text[at + 1]) & 0xE0U) == 0x80) text.replace(at, 2, "?");
  }
  return text;
}

std::string_view after(std::string_view text, std::string_view marker) {
  const auto at = text.find(marker);
  return at == std::string_view::npos ? std::string_view{} : text.substr(at + marker.size());
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < text.size();) {
    const auto end = std::min(text.find_first_of(separators, at), text.size());
    if (end > at) pieces.push_back(text.substr(at, end - at));
    at = end + 1;
  }
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    (result += text.substr(0, at)) += to;
    text.remove_prefix(at + from.size());
  }
  return result += text;
}

std::string_view head(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  const auto continues = [&](std::size_t at) {
    return (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U;
  };
  std::size_t end = bytes;
  while (end > 0 && bytes - end < 3 && continues(end)) --end;
  return text.substr(0, end);
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::string valid_utf8(std::string text) {
  for (std::size_t at = 0; at < text.size();) {
    unsigned long character = 0;
    const int length =
        UTF8_getc(reinterpret_cast<const unsigned char*>(&text[at]),
                  static_cast<int>(std::min<std::size_t>(text.size() - at, 4)), &character);
    if (length <= 0) text[at] = '?';
    at += static_cast<std::size_t>(std::max(length, 1));
  }
  return text;
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || stop != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::vector<int> dotted_numbers(std::string_view text) {
  std::vector<int> parts;
  for (const char* at = text.begin();; ++at) {
    int part = 0;
    const auto [stop, error] = std::from_chars(at, text.end(), part);
    if (error != std::errc{} || part < 0) break;
    parts.push_back(part);
    at = stop;
    if (at == text.end() || *at != '.') break;
  }
  return parts;
}

}  // namespace allot
