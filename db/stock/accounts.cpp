#include "db/stock/accounts.h"

#include "db/allot/allowances.h"
#include "db/allot/newcomers.h"
#include "db/allot/trust.h"
#include "db/core/lease.h"

namespace allot::db {

std::vector<UserRecord> find_users(Connection& connection,
                                   std::span<const std::string> authenticators,
                                   std::span<const UserId> ids) {
  std::vector<UserRecord> users;
  const auto select = [&](const Sql& condition) {
    connection.each(
        Sql("SELECT u.id, u.create_time, {}, u.email_addr, u.authenticator, u.passwd_hash,"
            " u.cross_project_id, u.venue, u.global_prefs, u.project_prefs, u.total_credit,"
            " u.expavg_credit, t.id, {}, u.seti_id <> 0, {}, {}, {}"
            " FROM user u LEFT JOIN team t ON t.id = u.teamid WHERE {}",
            as_utf8("u.name"), as_utf8("t.name"), is_trusted(Sql("u.id")),
            is_unproven(Sql("u.id"), Sql("u.total_credit")),
            allowance_state(Spender::Of::failures, Sql("u.id")), condition),
        [&](Row& row) {
          UserRecord& user = users.emplace_back();
          row.read(user.id, user.created, user.name, user.email, user.authenticator,
                   user.password_hash, user.cross_project_id, user.venue,
                   user.computing_preferences, user.project_preferences, user.credit.total,
                   user.credit.average, user.team_id, user.team_name, user.targeted_only,
                   user.trusted, user.unproven, user.failures_rested);
        });
  };
  if (!authenticators.empty()) select(Sql("u.authenticator IN ({})", authenticators));
  if (!ids.empty()) select(Sql("u.id IN ({})", ids));
  return users;
}

bool lock_user(Connection& connection, UserId user, Locking locking) {
  const bool locked =
      connection.value<bool>(Sql("SELECT 1 FROM user WHERE id = {} {}", user, for_update(locking)));
  if (!locked && locking == Locking::skip) return false;
  constexpr int rows = 256;  // Users share them, so that they stay few.
  exclude_other_nodes(connection, fmt::format("users:{}", number(user) % rows));
  return true;
}

int count_hosts_of(Connection& connection, UserId user, int most) {
  return connection.value<int>(
      Sql("SELECT COUNT(*) FROM (SELECT 1 FROM host WHERE userid = {} LIMIT {}) own", user, most));
}

void store_computing_preferences(Connection& connection, UserId user, std::string_view xml) {
  connection.execute(Sql("UPDATE user SET global_prefs = {} WHERE id = {}", xml, user));
}

void store_cross_project_id(Connection& connection, UserId user, std::string_view id) {
  connection.execute(Sql("UPDATE user SET cross_project_id = {} WHERE id = {}", id, user));
}

}  // namespace allot::db
