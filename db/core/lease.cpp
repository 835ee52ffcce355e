#include "db/core/lease.h"

namespace allot::db {
namespace {

constexpr int lease_seconds = 30;

// The database's clock is used, so those of the servers need not agree.
bool is_leading_node(Connection& connection, std::string_view work) {
  const Sql node("CONCAT(@@hostname, ':', @@port)");
  const auto leads = [&] {
    return connection.value<bool>(
        Sql("SELECT 1 FROM allot_lease WHERE name = {} AND holder = {} AND expires > "
            "UNIX_TIMESTAMP() + {}",
            work, node, lease_seconds * 2 / 3));
  };
  if (leads()) return true;
  connection.execute(Sql("INSERT IGNORE INTO allot_lease VALUES ({}, '', 0)", work));
  connection.execute(
      Sql("UPDATE allot_lease SET holder = {0}, expires = UNIX_TIMESTAMP() + {1}"
          " WHERE name = {2} AND (holder = {0} OR expires < UNIX_TIMESTAMP())",
          node, lease_seconds, work));
  return leads();
}

}  // namespace

Lease::Lease(Connection& connection, std::string_view name, Seconds timeout)
    : connection_(connection),
      name_("CONCAT('allot_', {}, '_', CRC32(DATABASE()))", name),
      locked_(connection.value<bool>(Sql("SELECT GET_LOCK({}, {})", name_, timeout))) {}

Lease::~Lease() {
  try {
    if (locked_) connection_.execute(Sql("DO RELEASE_LOCK({})", name_));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The session is gone, and its lock with it.
  }
}

bool Lease::hold(std::string_view work) {
  if (!locked_ || refused_) return false;
  const auto now = std::chrono::steady_clock::now();
  if (!connection_.is_clustered() || now < renew_at_) return true;
  renew_at_ = now + std::chrono::seconds{lease_seconds / 6};
  try {
    refused_ = !is_leading_node(connection_, work);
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
  connection.defer(Sql("SET /*M! idle_transaction_timeout = {}, */ autocommit = 1",
                       static_cast<int>(longest.count())));
}

}  // namespace allot::db
