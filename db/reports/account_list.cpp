#include "db/reports/account_list.h"

#include "db/allot/newcomers.h"
#include "db/allot/trust.h"

namespace allot::db {

std::vector<ListedAccount> list_accounts(Connection& connection, UserId after) {
  std::vector<ListedAccount> accounts;
  connection.each(Sql("SELECT u.id, u.email_addr, {}, u.create_time, u.total_credit,"
                      " (SELECT COUNT(*) FROM host WHERE userid = u.id),"
                      " (SELECT MAX(rpc_time) FROM host WHERE userid = u.id),"
                      " (SELECT time FROM allot_consent WHERE user_id = u.id AND given), {}, {}"
                      " FROM user u WHERE u.id > {} ORDER BY u.id LIMIT 1000",
                      as_utf8("u.name"), is_trusted(Sql("u.id")),
                      is_unproven(Sql("u.id"), Sql("u.total_credit")), after),
                  [&](Row& row) {
                    ListedAccount& it = accounts.emplace_back();
                    row.read(it.id, it.email, it.name, it.created, it.credit, it.hosts,
                             it.last_contact, it.consented, it.trusted, it.unproven);
                  });
  return accounts;
}

}  // namespace allot::db
