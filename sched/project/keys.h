// BOINC's RSA keys and signatures, in the text forms that its clients and tools read.
#pragma once

#include <string>
#include <string_view>

namespace allot::project {

struct KeyPair {
  std::string public_key;
  std::string private_key;
};

// 1024 bits: clients take no other size.
[[nodiscard]] KeyPair generate_keys();

// A block of hex digits. Throws std::runtime_error if `private_key` is not one.
[[nodiscard]] std::string sign(std::string_view content, std::string_view private_key);

}  // namespace allot::project
