#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::project {

// With the number by which a client knows the fault.
class AccountError : public std::runtime_error {
 public:
  static constexpr int other = -1;
  static constexpr int not_found = -136;
  static constexpr int duplicate = -137;
  static constexpr int project_down = -183;
  static constexpr int bad_name = -188;
  static constexpr int bad_email = -205;
  static constexpr int bad_password = -206;
  static constexpr int needs_consent = -242;

  AccountError(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

enum class IfNameIsTaken : std::uint8_t { refuse, add_a_number };

// A client never sends a password, but the MD5 of the password and the address: that is `proof`.
// Without one the account has only its random key. Throws AccountError.
[[nodiscard]] UserRecord add_user(db::Connection& connection, const std::string& email,
                                  const std::string& name, const std::string& passwd_hash = "",
                                  IfNameIsTaken if_taken = IfNameIsTaken::refuse);

// The nearest to `wanted` that the stock pages can show, since they do not escape names.
[[nodiscard]] std::string showable_name(std::string_view wanted);

// Ends the account's key and its password, since either would give away the new key. Returns that.
std::string reset_key(db::Connection& connection, UserRecord user);

// Whether somebody chose its password, which only happens at sign-up and on the web site.
[[nodiscard]] bool has_password(const UserRecord& user);

// Takes what the stock pages take: the password, or the account's key in its place.
[[nodiscard]] bool is_users_passwd_hash(const UserRecord& user, const std::string& passwd_hash);

}  // namespace allot::project
