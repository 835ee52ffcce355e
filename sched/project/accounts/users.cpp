#include "project/accounts/users.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <random>

#include <crypt.h>
#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/text.h"
#include "db/stock/admin.h"
#include "db/stock/erasure.h"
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

constexpr int most_names_tried = 9;

bool insert_unless_name_is_taken(db::Connection& connection, UserRecord& user) {
  try {
    user.id = db::insert_user(connection, user);
    return true;
  } catch (const db::Error& error) {
    if (error.code() != db::Error::duplicate_key) throw;
    if (!contains(after(error.what(), "' for key '"), "email_addr'")) return false;
    throw AccountError(AccountError::duplicate,
                       "there is already a user with the address " + user.email);
  }
}

}  // namespace

UserRecord add_user(db::Connection& connection, const std::string& email, const std::string& name,
                    const std::string& passwd_hash, IfNameIsTaken if_taken) {
  UserRecord user{.created = current_time(),
                  .name = name.empty() ? email.substr(0, email.find('@')) : name,
                  .email = lower(trim(email)),
                  .authenticator = random_token(),
                  .cross_project_id = random_token()};
  static const Pattern address(R"(^[^@<>&"[:space:][:cntrl:]]+@[^@<>&"'[:space:][:cntrl:]]+$)");
  if (user.email.size() > 191 || user.email != valid_utf8(user.email) ||
      !address.found_in(user.email)) {
    throw AccountError(AccountError::bad_email,
                       fmt::format(R"("{}" is not an e-mail address)", email));
  }
  user.password_hash = passwd_hash.empty() ? random_token() : stock_password_hash(passwd_hash);
  const std::string wanted = user.name;
  for (int attempt = 1; !insert_unless_name_is_taken(connection, user); ++attempt) {
    if (if_taken == IfNameIsTaken::refuse || attempt == most_names_tried) {
      throw AccountError(AccountError::bad_name,
                         fmt::format("the name {} is taken; choose another", wanted));
    }
    // Longer with each attempt, so that a name which thousands share needs only a few.
    const int least = static_cast<int>(std::pow(10, attempt));
    std::random_device source;
    user.name = fmt::format("{} {}", wanted,
                            std::uniform_int_distribution(least, (10 * least) - 1)(source));
  }
  return user;
}

std::string showable_name(std::string_view wanted) {
  constexpr std::size_t longest = 170;  // It leaves room for a number.
  std::string name = valid_utf8(std::string(wanted));
  const auto is_markup = [](unsigned char c) {
    return c < ' ' || c == 127 ||
           std::string_view(R"(<>&"\)").find(static_cast<char>(c)) != std::string_view::npos;
  };
  std::ranges::replace_if(name, is_markup, ' ');
  name = fmt::to_string(fmt::join(split(name, " "), " "));
  // With nothing but words around it, an apostrophe that ends a quoted value can do no harm.
  if (name.find_first_of("=()`;") != std::string::npos) name = replace_all(name, "'", "\u2019");
  return name.empty() ? "Volunteer" : std::string(trim(head(name, longest)));
}

std::string reset_key(db::Connection& connection, UserRecord user) {
  user.authenticator = random_token();
  user.password_hash = has_password(user) ? stock_password_hash(random_token()) : random_token();
  db::replace_secrets(connection, user);
  return user.authenticator;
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
