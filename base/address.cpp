#include "base/address.h"

#include <algorithm>
#include <charconv>
#include <string>

#include <arpa/inet.h>

namespace allot {

std::optional<AddressRange> AddressRange::read(std::string_view text) {
  const std::string_view address = text.substr(0, text.find('/'));
  const bool is_v4 = address.find(':') == std::string_view::npos;
  const std::string as_v6 = (is_v4 ? "::ffff:" : "") + std::string(address);
  AddressRange range;
  if (inet_pton(AF_INET6, as_v6.c_str(), range.bytes_.data()) != 1) return std::nullopt;
  if (address.size() == text.size()) return range;

  const auto [end, error] =
      std::from_chars(text.begin() + address.size() + 1, text.end(), range.bits_);
  if (error != std::errc{} || end != text.end() || range.bits_ > (is_v4 ? 32U : 128U))
    return std::nullopt;
  if (is_v4) range.bits_ += 96;
  return range;
}

bool AddressRange::contains(const AddressRange& other) const {
  for (unsigned bit = 0; bit < bits_; ++bit) {
    const unsigned difference = bytes_.at(bit / 8) ^ other.bytes_.at(bit / 8);
    if ((difference & (0x80U >> (bit % 8))) != 0) return false;
  }
  return other.bits_ >= bits_;
}

bool is_loopback_address(std::string_view text) {
  const auto address = AddressRange::read(text);
  return std::ranges::any_of(std::array{"127.0.0.0/8", "::1"}, [&](const char* loopback) {
    const auto range = AddressRange::read(loopback);
    return address && range && range->contains(*address);
  });
}

}  // namespace allot
