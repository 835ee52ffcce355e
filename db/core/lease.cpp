#include "db/core/lease.h"

namespace allot::db {
namespace {

constexpr int lease_seconds = 30;

// The database's clock is used, so those of the servers need not agree.
bool take_lease(Connection& connection, const std::string& name) {
  const Sql node("CONCAT(@@hostname, ':', @@port)");
  const Sql ours("name = {} AND holder = {}", name, node);
  if (connection.value<bool>(
          Sql("SELECT 1 FROM allot_lease WHERE {} AND expires > UNIX_TIMESTAMP() + {}", ours,
              lease_seconds * 2 / 3))) {
    return true;
  }
  connection.execute(Sql("INSERT IGNORE INTO allot_lease VALUES ({}, '', 0)", name));
  return connection.execute(
             Sql("UPDATE allot_lease SET holder = {}, expires = UNIX_TIMESTAMP() + {}"
                 " WHERE ({}) OR (name = {} AND expires < UNIX_TIMESTAMP())",
                 node, lease_seconds, ours, name)) == 1;
}

}  // namespace

NamedLock::NamedLock(Connection& connection, std::string_view name, Seconds timeout)
    : connection_(connection),
      name_("CONCAT('allot_', {}, '_', CRC32(DATABASE()))", name),
      held_(connection.value<bool>(Sql("SELECT GET_LOCK({}, {})", name_, timeout))) {}

NamedLock::~NamedLock() {
  try {
    if (held_) connection_.execute(Sql("DO RELEASE_LOCK({})", name_));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The session is gone, and its lock with it.
  }
}

bool NodeLease::hold() {
  const auto now = std::chrono::steady_clock::now();
  if (!connection_.is_clustered() || refused_ || now < renew_at_) return !refused_;
  renew_at_ = now + std::chrono::seconds{lease_seconds / 6};
  try {
    refused_ = !take_lease(connection_, name_);
  } catch (const Error&) {
    refused_ = true;
  }
  return !refused_;
}

void exclude_other_nodes(Connection& connection, std::string_view name) {
  if (!connection.is_clustered()) return;
  connection.execute(
      Sql("INSERT INTO allot_state VALUES (CONCAT('turns:', {}), 0)"
          " ON DUPLICATE KEY UPDATE value = value + 1",
          name));
}

void limit_silence(Connection& connection, Seconds longest) {
  connection.execute(Sql("SET /*M! idle_transaction_timeout = {}, */ autocommit = 1",
                         static_cast<int>(longest.count())));
}

}  // namespace allot::db
