#include "cli/user_commands.h"

#include <fmt/format.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/output.h"
#include "db/allot/trust.h"
#include "project/accounts/users.h"

namespace allot::cli {

void add_user(const Context& context, const std::string& email, const std::string& name) {
  Session session(context);
  const UserRecord user = project::add_user(session.connection, email, name);
  db::trust_user(session.connection, user.id, current_time());
  // The key alone, so that a script can capture it.
  print(context, {{"id", number(user.id)}, {"authenticator", user.authenticator}},
        user.authenticator);
}

void trust_user(const Context& context, const std::string& email, bool trusted) {
  Session session(context);
  const UserRecord user = account_of(session.connection, email);
  if (trusted) {
    db::trust_user(session.connection, user.id, current_time());
  } else {
    db::distrust_user(session.connection, user.id);
  }
  print(context, {{"id", number(user.id)}, {"trusted", trusted}},
        fmt::format("User {}, {}, is {}.", number(user.id), printable(user.email),
                    trusted ? "trusted: its results need no second opinion" : "not trusted"));
}

}  // namespace allot::cli
