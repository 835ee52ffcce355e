#include "db/core/database.h"

#include "db/core/lease.h"
#include "db/core/schema.h"

namespace allot::db {

Connection& Database::open(const DatabaseLogin& login, Seconds patience) {
  if (connection_ && login == login_ && patience == patience_) return *connection_;
  close();
  auto connection = std::make_unique<Connection>(login, patience);
  limit_silence(*connection, 2 * patience);
  // This comes first so that a wrong db_name leaves no tables of ours behind.
  has_host_misc_ = db::has_host_misc(*connection);
  migrate(*connection);
  login_ = login;
  patience_ = patience;
  connection_ = std::move(connection);
  return *connection_;
}

}  // namespace allot::db
