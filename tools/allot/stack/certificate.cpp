#include "stack/certificate.h"

#include <ctime>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace allot::stack {
namespace {

using PemStream = std::unique_ptr<BIO, decltype(&BIO_free)>;
using X509Pointer = std::unique_ptr<X509, decltype(&X509_free)>;

PemStream stream_of(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

// OpenSSL would otherwise ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

X509Pointer next_certificate(const PemStream& stream) {
  return {PEM_read_bio_X509(stream.get(), nullptr, no_passphrase, nullptr), X509_free};
}

TimePoint time_of(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return TimePoint{std::chrono::seconds{timegm(&parts)}};
}

}  // namespace

Certificate::Certificate(const fs::path& chain_file, const fs::path& key_file,
                         const std::string& host) {
  const auto require = [](bool holds, const fs::path& file, std::string_view fault) {
    if (!holds) throw std::runtime_error(fmt::format("{} {}", file.string(), fault));
  };
  const std::string chain = read_file(chain_file);
  const PemStream certificates = stream_of(chain);
  const X509Pointer leaf = next_certificate(certificates);
  require(leaf != nullptr, chain_file, "holds no certificate in PEM");
  ERR_clear_error();
  while (next_certificate(certificates)) {
  }
  require(ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE, chain_file,
          "is cut short or damaged");

  const std::string key_text = read_file(key_file);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(stream_of(key_text).get(), nullptr, no_passphrase, nullptr),
      EVP_PKEY_free);
  require(key != nullptr, key_file, "holds no private key in PEM that is without a passphrase");
  require(X509_check_private_key(leaf.get(), key.get()) == 1, key_file,
          "is not the key of the first certificate in " + chain_file.string());
  require(X509_check_ip_asc(leaf.get(), host.c_str(), 0) == 1 ||
              X509_check_host(leaf.get(), host.data(), host.size(), 0, nullptr) == 1,
          chain_file, "is not a certificate for " + host);

  pem = chain == key_text ? chain : chain + '\n' + key_text;
  start = time_of(X509_get0_notBefore(leaf.get()));
  end = time_of(X509_get0_notAfter(leaf.get()));
}

}  // namespace allot::stack
