#include "base/digest.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

namespace allot {

std::string to_hex(std::span<const unsigned char> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string md5_hex(std::string_view data) {
  std::array<unsigned char, 16> digest{};
  if (EVP_Digest(data.data(), data.size(), digest.data(), nullptr, EVP_md5(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL offers no MD5");
  }
  return to_hex(digest);
}

std::string sha256_hex(std::string_view data) {
  Sha256 digest;
  digest.add(data);
  return std::move(digest).hex();
}

Digest::Digest(const EVP_MD* kind) : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (EVP_DigestInit(state_.get(), kind) != 1)
    throw std::runtime_error(fmt::format("OpenSSL offers no {}", EVP_MD_name(kind)));
}

Md5::Md5() : Digest(EVP_md5()) {}

Sha256::Sha256() : Digest(EVP_sha256()) {}

void Digest::add(std::string_view data) {
  EVP_DigestUpdate(state_.get(), data.data(), data.size());
}

std::string Digest::hex() && {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_DigestFinal(state_.get(), digest.data(), &size);
  return to_hex(std::span(digest).first(size));
}

std::string hmac_hex(std::string_view key, std::string_view data) {
  const std::vector<unsigned char> bytes(data.begin(), data.end());
  std::array<unsigned char, 32> digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes.data(), bytes.size(),
           digest.data(), nullptr) == nullptr) {
    throw std::runtime_error("OpenSSL offers no SHA-256");
  }
  return to_hex(digest);
}

std::string to_base64(std::string_view bytes) {
  const std::vector<unsigned char> plain(bytes.begin(), bytes.end());
  std::vector<unsigned char> digits((plain.size() / 3 * 4) + 5);
  const int size = EVP_EncodeBlock(digits.data(), plain.data(), static_cast<int>(plain.size()));
  return {digits.begin(), digits.begin() + size};
}

std::string from_base64(std::string_view text) {
  const std::vector<unsigned char> digits(text.begin(), text.end());
  std::vector<unsigned char> bytes(digits.size());
  // It counts a byte for each sign of padding.
  const auto size = EVP_DecodeBlock(bytes.data(), digits.data(), static_cast<int>(digits.size())) -
                    std::ranges::count(text, '=');
  return size > 0 ? std::string(bytes.begin(), bytes.begin() + size) : "";
}

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) throw std::runtime_error("no random source");
  return to_hex(bytes);
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace allot
