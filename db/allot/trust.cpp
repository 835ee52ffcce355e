#include "db/allot/trust.h"

#include "db/core/bulk.h"
#include "model/hosts/records.h"

namespace allot::db {

void trust_user(Connection& connection, UserId user, TimePoint now) {
  connection.execute(Sql("REPLACE INTO allot_trusted VALUES ({}, TRUE)", user));
  const auto waiting = connection.column<ResultId>(
      Sql("SELECT r.id FROM result r STRAIGHT_JOIN allot_job j ON j.id = r.workunitid"
          " WHERE r.userid = {} AND (r.outcome = {} AND r.validate_state IN ({}, {})"
          " OR r.outcome = {} AND j.state = {})",
          user, Outcome::success, Validation::pending, Validation::inconclusive,
          Outcome::client_error, JobStatus::unfinished));
  in_batches(waiting, [&](auto some) {
    Transaction transaction(connection);
    connection.execute(
        Sql("UPDATE result SET validate_state = {} WHERE id IN ({}) AND validate_state = {}",
            Validation::pending, some, Validation::inconclusive));
    const auto jobs =
        connection.column<WorkunitId>(Sql("SELECT workunitid FROM result WHERE id IN ({})", some));
    connection.execute(Sql("UPDATE workunit SET transition_time = {} WHERE id IN ({})", now, jobs));
    transaction.commit();
  });
}

void trust_unless_decided(Connection& connection, UserId user, TimePoint now) {
  if (!connection.value<bool>(Sql("SELECT 1 FROM allot_trusted WHERE user_id = {}", user)))
    trust_user(connection, user, now);
}

void distrust_user(Connection& connection, UserId user) {
  connection.execute(Sql("REPLACE INTO allot_trusted VALUES ({}, FALSE)", user));
}

Sql is_trusted(const Sql& column) {
  return Sql("(SELECT COUNT(*) FROM allot_trusted t WHERE t.user_id = {} AND t.trusted)", column);
}

Sql is_established(const Sql& column) {
  return Sql("(SELECT e.total_credit > 0 FROM user e WHERE e.id = {})", column);
}

std::vector<Participant> participants(Connection& connection, std::size_t most) {
  std::vector<Participant> found;
  const auto add = [&](const Sql& source, bool trusted) {
    connection.each(
        Sql("SELECT u.id, h.id FROM {} LEFT JOIN host h ON h.userid = u.id WHERE {} = {} LIMIT {}",
            source, is_trusted(Sql("u.id")), trusted, most - found.size()),
        [&](Row& row) {
          Participant& one = found.emplace_back(Participant{.trusted = trusted});
          row.read(one.user, one.host);
        });
  };
  add(Sql("allot_trusted a STRAIGHT_JOIN user u ON u.id = a.user_id"), true);
  add(Sql("user u"), false);
  return found;
}

}  // namespace allot::db
