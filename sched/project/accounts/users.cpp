#include "project/accounts/users.h"

#include <array>
#include <memory>

#include <crypt.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "db/stock/admin.h"
#include "model/pattern.h"

namespace allot::project {
namespace {

// Empty if `setting` names no method.
std::string crypt_with(const std::string& secret, const char* setting) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* hash = crypt_rn(secret.c_str(), setting, scratch.get(), sizeof(crypt_data));
  return hash != nullptr ? hash : "";
}

// What PHP's password_hash() makes.
std::string stock_password_hash(const std::string& passwd_hash) {
  std::array<char, CRYPT_GENSALT_OUTPUT_SIZE> setting{};
  if (crypt_gensalt_rn("$2y$", 10, nullptr, 0, setting.data(), setting.size()) == nullptr) {
    throw_errno("cannot hash a password");
  }
  return crypt_with(passwd_hash, setting.data());
}

}  // namespace

UserRecord add_user(db::Connection& connection, const std::string& email, const std::string& name,
                    const std::string& passwd_hash) {
  UserRecord user{
      .created = current_time(),
      .name = name.empty() ? email.substr(0, email.find('@')) : name,
      .email = lower(trim(email)),
      .authenticator = random_token(),
      .password_hash = passwd_hash.empty() ? random_token() : stock_password_hash(passwd_hash),
      .cross_project_id = random_token()};
  static const Pattern address(R"(^[^@<>&"[:space:][:cntrl:]]+@[^@<>&"'[:space:][:cntrl:]]+$)");
  if (user.email.size() > 191 || user.email != valid_utf8(user.email) ||
      !address.found_in(user.email)) {
    throw AccountError(AccountError::bad_email,
                       fmt::format(R"("{}" is not an e-mail address)", email));
  }
  try {
    user.id = db::insert_user(connection, user);
  } catch (const db::Error& error) {
    if (error.code() != db::Error::duplicate_key) throw;
    if (contains(error.what(), "email_addr'")) {
      throw AccountError(AccountError::duplicate,
                         "there is already a user with the address " + user.email);
    }
    throw AccountError(AccountError::bad_name,
                       fmt::format("the name {} is taken; choose another", user.name));
  }
  return user;
}

bool has_password(const UserRecord& user) { return user.password_hash.starts_with('$'); }

bool is_users_passwd_hash(const UserRecord& user, const std::string& passwd_hash) {
  if (passwd_hash.size() != 32) return false;
  const std::string& stored = user.password_hash;
  // Old rows hold the proof itself.
  return same_secret(stored, stored.starts_with('$') ? crypt_with(passwd_hash, stored.c_str())
                                                     : passwd_hash) ||
         (!user.authenticator.empty() &&
          same_secret(passwd_hash, md5_hex(user.authenticator + user.email)));
}

}  // namespace allot::project
