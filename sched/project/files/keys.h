// BOINC's RSA keys and signatures, in the text forms that its clients and tools read.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/files.h"

struct evp_pkey_st;

namespace allot::project {

struct KeyPair {
  std::string public_key;
  std::string private_key;
};

// 1024 bits: clients take no other size.
[[nodiscard]] KeyPair generate_keys();

// Writes "<purpose>_public" and "<purpose>_private" in `folder`, unless either is there.
void ensure_keys(const fs::path& folder, std::string_view purpose);

// A block of hex digits. Throws std::runtime_error if `private_key` is not one.
[[nodiscard]] std::string sign(std::string_view content, std::string_view private_key);

// For many signatures: reading a key takes far longer than signing with it.
class PrivateKey {
 public:
  // Throws, naming the file, if it holds no private key.
  explicit PrivateKey(const fs::path& file);

  // A block of hex digits.
  [[nodiscard]] std::string sign(std::string_view content) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
};

// Throws std::runtime_error if `public_key` is not one.
[[nodiscard]] bool is_signed(std::string_view content, std::string_view signature,
                             std::string_view public_key);

}  // namespace allot::project
