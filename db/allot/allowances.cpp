#include "db/allot/allowances.h"

#include "db/core/bulk.h"

namespace allot::db {

Allowances lock_allowances(Connection& connection, const std::set<Spender>& spenders) {
  Allowances allowances;
  if (spenders.empty()) return allowances;
  Sql rows;
  Sql wanted;
  for (const auto& [kind, user, address] : spenders) {
    rows.add(Sql("({}, {}, {}, 0, 0)", kind, user, address));
    wanted.add(Sql("kind = {} AND user_id = {} AND address = {}", kind, user, address), " OR ");
  }
  // A row that is not there cannot be locked.
  connection.execute(
      Sql("INSERT INTO allot_allowance VALUES {} ON DUPLICATE KEY UPDATE turn = turn + 1", rows));
  connection.each(
      Sql("SELECT kind, user_id, address, rested FROM allot_allowance WHERE {}", wanted),
      [&](Row& row) {
        Spender spender;
        row.read(spender.kind, spender.user, spender.address);
        allowances[spender] = row.get<Seconds>();
      });
  return allowances;
}

void store_allowances(Connection& connection, const Allowances& allowances) {
  std::vector<Cells> rows;
  for (const auto& [spender, rested] : allowances) {
    rows.push_back({{"kind", spender.kind},
                    {"user_id", spender.user},
                    {"address", spender.address},
                    {"rested", rested}});
  }
  upsert_rows(connection, "allot_allowance", rows, 3);
}

Sql allowance_state(Spender::Of kind, const Sql& column) {
  return Sql(
      "(SELECT rested FROM allot_allowance WHERE kind = {} AND user_id = {} AND address = '')",
      kind, column);
}

// Each is chosen first and removed by its key, so that nobody's lock is taken in another order.
void sweep_allowances(Connection& connection, TimePoint now) {
  Sql whole;
  connection.each(
      Sql("SELECT kind, user_id, address FROM allot_allowance WHERE rested < {} LIMIT 500", now),
      [&](Row& row) {
        Spender spender;
        row.read(spender.kind, spender.user, spender.address);
        whole.add(Sql("kind = {} AND user_id = {} AND address = {}", spender.kind, spender.user,
                      spender.address),
                  " OR ");
      });
  if (whole.empty()) return;
  connection.execute(Sql("DELETE FROM allot_allowance WHERE ({}) AND rested + 0 < {}", whole, now));
}

}  // namespace allot::db
