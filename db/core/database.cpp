#include "db/core/database.h"

#include "db/core/lease.h"
#include "db/core/schema.h"

namespace allot::db {

Connection& Database::open(const DatabaseLogin& login, Seconds timeout) {
  if (connection_ && login == login_ && timeout == timeout_) return *connection_;
  close();
  auto connection = std::make_unique<Connection>(login, timeout);
  {
    const Pipeline pipeline(*connection);
    limit_silence(*connection, 2 * timeout);
    // This comes first so that a wrong db_name leaves no tables of ours behind.
    has_host_misc_ = db::has_host_misc(*connection);
  }
  migrate(*connection);
  login_ = login;
  timeout_ = timeout;
  connection_ = std::move(connection);
  return *connection_;
}

}  // namespace allot::db
