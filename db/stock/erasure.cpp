#include "db/stock/erasure.h"

#include <algorithm>
#include <array>

#include "base/digest.h"
#include "db/allot/allowances.h"
#include "db/allot/host_control.h"
#include "db/core/bulk.h"
#include "db/stock/accounts.h"

namespace allot::db {
namespace {

using TableColumn = std::pair<std::string_view, std::string_view>;

constexpr auto rows_of_a_host = std::to_array<TableColumn>(
    {{"host_app_version", "host_id"}, {"msg_from_host", "hostid"}, {"msg_to_host", "hostid"}});

constexpr auto rows_of_a_user = std::to_array<TableColumn>({
    {"badge_user", "user_id"},
    {"banishment_vote", "userid"},
    {"consent", "userid"},
    {"credit_user", "userid"},
    {"credited_job", "userid"},
    {"donation_paypal", "userid"},
    {"forum_logging", "userid"},
    {"forum_preferences", "userid"},
    {"friend", "user_dest"},
    {"friend", "user_src"},
    {"notify", "userid"},
    {"post", "user"},
    {"post_ratings", "user"},
    {"private_messages", "senderid"},
    {"private_messages", "userid"},
    {"profile", "userid"},
    {"sent_email", "userid"},
    {"subscriptions", "userid"},
    {"team_admin", "userid"},
    {"team_delta", "userid"},
    {"thread", "owner"},
    {"token", "userid"},
    {"user_submit", "user_id"},
    {"user_submit_app", "user_id"},
});

// The numbers of `assignment.target_type`.
constexpr int assigned_to_host = 1;
constexpr int assigned_to_user = 2;

// A project without the stock web site lacks its tables.
void execute_if_table_exists(Connection& connection, const Sql& statement) {
  try {
    connection.execute(statement);
  } catch (const Error& error) {
    if (error.code() != Error::no_such_table) throw;
  }
}

// Our own tables are asked for by the column's name, so that none can be forgotten. `allot_job`
// only notes where an answer came from.
void erase_rows(Connection& connection, std::span<const TableColumn> stock, std::string_view column,
                std::int64_t id) {
  const auto ours = connection.column<std::string>(
      Sql("SELECT table_name FROM information_schema.columns WHERE table_schema = DATABASE()"
          " AND table_name LIKE 'allot|_%' ESCAPE '|' AND table_name REGEXP _utf8mb4'^[a-z_]+$'"
          " AND table_name <> 'allot_job' AND column_name = {} ORDER BY 1",
          column));
  std::vector<TableColumn> tables(stock.begin(), stock.end());
  for (const std::string& table : ours) tables.emplace_back(table, column);
  for (const auto& [table, key] : tables) {
    execute_if_table_exists(connection, Sql("DELETE FROM {} WHERE {} = {}", Sql::trusted(table),
                                            Sql::trusted(key), id));
  }
}

// The messages are the answer of a job that has no output, until that has been assimilated.
void erase_messages(Connection& connection, HostId host) {
  in_batches(connection.column<ResultId>(
                 Sql("SELECT r.id FROM result r LEFT JOIN workunit w ON w.id = r.workunitid"
                     " WHERE r.hostid = {} AND (r.outcome <> {} OR w.id IS NULL"
                     " OR w.assimilate_state = {})",
                     host, Outcome::success, Stage::done)),
             [&](auto some) {
               connection.execute(Sql("UPDATE result SET stderr_out = '' WHERE id IN ({})", some));
             });
}

}  // namespace

void replace_secrets(Connection& connection, const UserRecord& user) {
  connection.execute(
      Sql("UPDATE user SET authenticator = {}, passwd_hash = {}, login_token = '' WHERE id = {}",
          user.authenticator, user.password_hash, user.id));
  execute_if_table_exists(connection, Sql("DELETE FROM token WHERE userid = {}", user.id));
  connection.execute(Sql("DELETE FROM allot_allowance WHERE kind = {} AND user_id = {}",
                         Spender::Of::guesses, user.id));
}

// A merged host has no user, and the id of its successor in place of its counter.
std::vector<HostId> hosts_ever_of(Connection& connection, UserId user) {
  std::vector<HostId> all;
  auto found = connection.column<HostId>(Sql("SELECT id FROM host WHERE userid = {}", user));
  while (!found.empty()) {
    all.insert(all.begin(), found.begin(), found.end());
    found = connection.column<HostId>(
        Sql("SELECT id FROM host WHERE userid = 0 AND rpc_seqno IN ({})", found));
  }
  return all;
}

void erase_attempts_on(Connection& connection, const std::vector<HostId>& hosts) {
  connection.execute(Sql("UPDATE allot_attempt SET stderr_out = '' WHERE hostid IN ({})", hosts));
}

std::size_t erase_host(Connection& connection, HostId host, TimePoint now) {
  erase_messages(connection, host);
  Transaction transaction(connection);
  if (!lock_host(connection, host)) return 0;
  const std::size_t tasks = take_back_tasks(connection, host, now);
  // The statistics sites learn from this that they must forget it too.
  execute_if_table_exists(connection,
                          Sql("REPLACE INTO host_deleted SELECT id, IFNULL(host_cpid, ''),"
                              " {} FROM host WHERE id = {} AND userid > 0",
                              now, host));
  erase_rows(connection, rows_of_a_host, "host_id", number(host));
  connection.execute(Sql("DELETE FROM assignment WHERE target_type = {} AND target_id = {}",
                         assigned_to_host, host));
  connection.execute(Sql("DELETE FROM host WHERE id = {}", host));
  transaction.commit();
  return tasks;
}

void erase_user(Connection& connection, const UserRecord& user, TimePoint now) {
  Transaction transaction(connection);
  std::ignore = lock_user(connection, user.id, Locking::wait);
  execute_if_table_exists(connection, Sql("REPLACE INTO user_deleted VALUES ({}, {}, {})", user.id,
                                          md5_hex(user.cross_project_id + user.email), now));
  erase_rows(connection, rows_of_a_user, "user_id", number(user.id));
  connection.execute(Sql("DELETE FROM assignment WHERE target_type = {} AND target_id = {}",
                         assigned_to_user, user.id));
  connection.execute(Sql("UPDATE team SET userid = 0 WHERE userid = {}", user.id));
  connection.execute(
      Sql("UPDATE team SET nusers = GREATEST(nusers - 1, 0) WHERE id = {}", user.team_id));
  // The findings may name its hosts, and are made afresh.
  connection.execute(Sql("DELETE FROM allot_report WHERE name = 'findings'"));
  connection.execute(Sql("DELETE FROM user WHERE id = {}", user.id));
  transaction.commit();
}

}  // namespace allot::db
