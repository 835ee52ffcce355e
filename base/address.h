#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace allot {

// An IPv4 or IPv6 address, or a range of them such as "10.0.0.0/8".
class AddressRange {
 public:
  [[nodiscard]] static std::optional<AddressRange> read(std::string_view text);

  [[nodiscard]] bool contains(const AddressRange& other) const;

 private:
  std::array<unsigned char, 16> bytes_{};  // IPv4 is kept as ::ffff:a.b.c.d.
  unsigned bits_ = 128;
};

[[nodiscard]] bool is_loopback_address(std::string_view text);

}  // namespace allot
