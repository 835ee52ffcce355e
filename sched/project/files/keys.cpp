#include "project/files/keys.h"

#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <openssl/bn.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include "base/digest.h"
#include "base/text.h"

namespace allot::project {
namespace {

constexpr unsigned key_bits = 1024;
constexpr std::size_t key_bytes = key_bits / 8;
constexpr std::size_t digits_per_line = 64;

// The numbers of a key file, in order. A public key has the first two.
struct Field {
  const char* name;
  std::size_t bytes;
};
constexpr std::array<Field, 8> fields{{{OSSL_PKEY_PARAM_RSA_N, key_bytes},
                                       {OSSL_PKEY_PARAM_RSA_E, key_bytes},
                                       {OSSL_PKEY_PARAM_RSA_D, key_bytes},
                                       {OSSL_PKEY_PARAM_RSA_FACTOR1, key_bytes / 2},
                                       {OSSL_PKEY_PARAM_RSA_FACTOR2, key_bytes / 2},
                                       {OSSL_PKEY_PARAM_RSA_EXPONENT1, key_bytes / 2},
                                       {OSSL_PKEY_PARAM_RSA_EXPONENT2, key_bytes / 2},
                                       {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, key_bytes / 2}}};

template <class T, auto Free>
using Owned = std::unique_ptr<T, decltype([](T* object) { Free(object); })>;
using Number = Owned<BIGNUM, BN_clear_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Context = Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;

void require(bool done, const char* otherwise) {
  if (!done) throw std::runtime_error(otherwise);
}

std::string hex_block(std::span<const unsigned char> bytes) {
  const std::string digits = to_hex(bytes);
  std::string block;
  for (std::size_t at = 0; at < digits.size(); at += digits_per_line) {
    (block += digits.substr(at, digits_per_line)) += '\n';
  }
  return block + ".\n";
}

std::string key_file(const Key& key, std::span<const Field> wanted) {
  std::vector<unsigned char> bytes;
  for (const Field& field : wanted) {
    BIGNUM* raw = nullptr;
    require(EVP_PKEY_get_bn_param(key.get(), field.name, &raw) == 1, "cannot export the key");
    const Number number(raw);
    bytes.resize(bytes.size() + field.bytes);
    BN_bn2binpad(number.get(), &bytes[bytes.size() - field.bytes], static_cast<int>(field.bytes));
  }
  return std::to_string(key_bits) + '\n' + hex_block(bytes);
}

std::string digits_of(std::string_view block) {
  std::string digits;
  for (const std::string_view line : split(block, " \t\r\n.")) digits += line;
  return digits;
}

Key read_key(std::string_view text, std::span<const Field> wanted) {
  constexpr const char* malformed = "the key is not in BOINC's format";
  const std::string digits = digits_of(after(text, "1024"));

  const Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
  std::vector<Number> numbers;
  std::size_t at = 0;
  for (const Field& field : wanted) {
    const std::size_t size = 2 * field.bytes;
    require(at + size <= digits.size(), malformed);
    BIGNUM* raw = nullptr;
    const int read = BN_hex2bn(&raw, digits.substr(at, size).c_str());
    numbers.emplace_back(raw);
    require(read == static_cast<int>(size) &&
                OSSL_PARAM_BLD_push_BN(builder.get(), field.name, raw) == 1,
            malformed);
    at += size;
  }
  const Owned<OSSL_PARAM, OSSL_PARAM_free> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const Context context(EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr));
  EVP_PKEY* key = nullptr;
  require(EVP_PKEY_fromdata_init(context.get()) == 1 &&
              EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()) == 1,
          malformed);
  return Key(key);
}

// What is signed is the MD5's hex digits themselves, with no DigestInfo around them.
std::vector<unsigned char> signed_part(std::string_view content) {
  const std::string hex = md5_hex(content);
  return {hex.begin(), hex.end()};
}

std::string sign_with(EVP_PKEY* key, std::string_view content) {
  const Context context(EVP_PKEY_CTX_new(key, nullptr));
  const std::vector<unsigned char> digest = signed_part(content);
  std::array<unsigned char, key_bytes> signature{};
  std::size_t size = signature.size();
  require(
      EVP_PKEY_sign_init(context.get()) == 1 &&
          EVP_PKEY_sign(context.get(), signature.data(), &size, digest.data(), digest.size()) == 1,
      "cannot sign with the private key");
  return hex_block(signature);
}

}  // namespace

KeyPair generate_keys() {
  const Key key(EVP_RSA_gen(key_bits));
  require(key != nullptr, "cannot generate an RSA key");
  return {key_file(key, std::span(fields).first(2)), key_file(key, fields)};
}

void ensure_keys(const fs::path& folder, std::string_view purpose) {
  const fs::path public_file = folder / fmt::format("{}_public", purpose);
  const fs::path private_file = folder / fmt::format("{}_private", purpose);
  if (fs::exists(public_file) || fs::exists(private_file)) return;
  const KeyPair keys = generate_keys();
  write_file(private_file, keys.private_key, owner_only);
  write_file(public_file, keys.public_key);
}

std::string sign(std::string_view content, std::string_view private_key) {
  return sign_with(read_key(private_key, fields).get(), content);
}

PrivateKey::PrivateKey(const fs::path& file) {
  const std::string text = read_file(file);
  try {
    key_ = read_key(text, fields);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.string(), error.what()));
  }
}

std::string PrivateKey::sign(std::string_view content) const {
  return sign_with(key_.get(), content);
}

bool is_signed(std::string_view content, std::string_view signature, std::string_view public_key) {
  const Key key = read_key(public_key, std::span(fields).first(2));
  const Context context(EVP_PKEY_CTX_new(key.get(), nullptr));
  const std::vector<unsigned char> digest = signed_part(content);
  std::array<unsigned char, key_bytes> bytes{};
  std::size_t size = 0;
  const bool valid =
      OPENSSL_hexstr2buf_ex(bytes.data(), bytes.size(), &size, digits_of(signature).c_str(), 0) ==
          1 &&
      EVP_PKEY_verify_init(context.get()) == 1 &&
      EVP_PKEY_verify(context.get(), bytes.data(), size, digest.data(), digest.size()) == 1;
  ERR_clear_error();
  return valid;
}

}  // namespace allot::project
