#include "service/database.h"

#include "db/schema.h"
#include "db/turns.h"

namespace allot::service {

db::Connection& Database::open(const DatabaseLogin& login, Seconds patience) {
  if (connection_ && login == login_ && patience == patience_) return *connection_;
  close();
  auto connection = std::make_unique<db::Connection>(login, patience);
  db::limit_silence(*connection, 2 * patience);
  // This comes first so that a wrong db_name leaves no tables of ours behind.
  has_host_misc_ = db::has_host_misc(*connection);
  db::migrate(*connection);
  login_ = login;
  patience_ = patience;
  connection_ = std::move(connection);
  return *connection_;
}

}  // namespace allot::service
