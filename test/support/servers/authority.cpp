#include "support/servers/authority.h"

#include <memory>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/digest.h"
#include "support/servers/web.h"

namespace allot::test {

void write_self_signed(const fs::path& stem, const std::string& host, int first_day, int last_day) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> owner(X509_new(), X509_free);
  X509* certificate = owner.get();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
  X509_time_adj_ex(X509_getm_notBefore(certificate), first_day, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(certificate), last_day, 0, nullptr);
  const std::string name = random_token();
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
  const std::string names = (host.starts_with("127.") ? "IP:" : "DNS:") + host;
  const std::unique_ptr<X509_EXTENSION, decltype(&X509_EXTENSION_free)> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, names.c_str()),
      X509_EXTENSION_free);
  X509_add_ext(certificate, extension.get(), -1);
  X509_set_pubkey(certificate, key.get());
  X509_sign(certificate, key.get(), EVP_sha256());

  const auto create = [&](const char* ending) {
    return std::unique_ptr<BIO, decltype(&BIO_free)>(
        BIO_new_file((stem.string() + ending).c_str(), "w"), BIO_free);
  };
  PEM_write_bio_X509(create(".crt").get(), certificate);
  PEM_write_bio_PrivateKey(create(".key").get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
}

Authority::Authority() {
  const fs::path& folder = folder_.path();
  const auto local = [](int port) { return fmt::format("127.0.0.1:{}", port); };
  const int name_port = stack::free_port();
  names_
      .emplace(Command{.arguments = {"pebble-challtestsrv", "-dns01=" + local(name_port),
                                     "-http01=", "-https01=", "-tlsalpn01=", "-defaultIPv6=",
                                     "-management=" + local(stack::free_port())},
                       .output = folder / "names.out"})
      .await([&] { return bool(stack::connect_to(name_port)); });

  write_self_signed(folder / "own", "127.0.0.1");
  const nlohmann::json settings{{"listenAddress", local(port_)},
                                {"managementListenAddress", local(management_port_)},
                                {"certificate", "own.crt"},
                                {"privateKey", "own.key"},
                                {"httpPort", challenge_port}};
  write_file(folder / "pebble.json", nlohmann::json{{"pebble", settings}}.dump());
  pebble_
      .emplace(
          Command{.arguments = {"pebble", "-config=pebble.json", "-dnsserver=" + local(name_port)},
                  .directory = folder,
                  .output = folder / "pebble.out",
                  .environment = {{"PEBBLE_VA_NOSLEEP", "1"},
                                  {"PEBBLE_WFE_NONCEREJECT", "0"},
                                  {"PEBBLE_AUTHZREUSE", "0"}},
                  .inherits_environment = false})
      .await([&] { return stack::connect_to(port_) && stack::connect_to(management_port_); });
}

std::string Authority::directory_url() const {
  return fmt::format("https://127.0.0.1:{}/dir", port_);
}

std::string Authority::root() const {
  return run({{"curl", "-s", "--noproxy", "*", "--cacert", own_certificate(),
               fmt::format("https://127.0.0.1:{}/roots/0", management_port_)}})
      .output;
}

}  // namespace allot::test
