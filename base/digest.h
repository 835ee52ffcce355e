#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

struct evp_md_ctx_st;
struct evp_md_st;

namespace allot {

[[nodiscard]] std::string to_hex(std::span<const unsigned char> bytes);

// BOINC's protocol fixes MD5 for file checksums, weak keys and cross-project ids.
[[nodiscard]] std::string md5_hex(std::string_view data);

[[nodiscard]] std::string sha256_hex(std::string_view data);

// The same for bytes that come in pieces.
class Digest {
 public:
  void add(std::string_view data);
  [[nodiscard]] std::string hex() &&;

 protected:
  explicit Digest(const evp_md_st* kind);

 private:
  std::shared_ptr<evp_md_ctx_st> state_;
};

struct Md5 : Digest {
  Md5();
};

struct Sha256 : Digest {
  Sha256();
};

// HMAC-SHA256.
[[nodiscard]] std::string hmac_hex(std::string_view key, std::string_view data);

[[nodiscard]] std::string to_base64(std::string_view bytes);

// Empty if `text` is not Base64.
[[nodiscard]] std::string from_base64(std::string_view text);

// 32 hex digits from a cryptographic generator, the shape of BOINC's keys and ids.
[[nodiscard]] std::string random_token();

// Takes the same time wherever two secrets of one length differ.
[[nodiscard]] bool same_secret(std::string_view a, std::string_view b);

}  // namespace allot
