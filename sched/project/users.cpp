#include "project/users.h"

#include <stdexcept>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "db/admin.h"
#include "model/pattern.h"

namespace allot::project {

UserRecord add_user(db::Connection& connection, const std::string& email, const std::string& name) {
  UserRecord user{.created = current_time(),
                  .name = name.empty() ? email.substr(0, email.find('@')) : name,
                  .email = lower(trim(email)),
                  .authenticator = random_token(),
                  .password_hash = random_token(),
                  .cross_project_id = random_token()};
  if (user.email.size() > 191 || !Pattern("^[^@ ]+@[^@ ]+$").found_in(user.email)) {
    throw std::invalid_argument(fmt::format(R"("{}" is not an e-mail address)", email));
  }
  try {
    user.id = db::insert_user(connection, user);
  } catch (const db::Error& error) {
    if (error.code() != db::Error::duplicate_key) throw;
    throw std::runtime_error(
        contains(error.what(), "email_addr'")
            ? "there is already a user with the address " + user.email
            : fmt::format("the name {} is taken; choose one with --name", user.name));
  }
  return user;
}

}  // namespace allot::project
