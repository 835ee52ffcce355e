#include "project/accounts/deletion.h"

#include <array>

#include "base/clock.h"
#include "db/batches/archive.h"
#include "db/stock/accounts.h"
#include "db/stock/erasure.h"
#include "project/accounts/users.h"

namespace allot::project {
namespace {

void erase_hosts_of(db::Connection& connection, const config::Project& project, UserId user,
                    DeletedAccount& deleted) {
  const std::vector<HostId> hosts = db::hosts_ever_of(connection, user);
  if (hosts.empty()) return;
  db::erase_attempts_on(connection, hosts);
  db::erase_archived_words_of(connection, hosts);
  for (const HostId host : hosts) {
    fs::remove(project.directory /
               fmt::format("time_stats_log/{}/{}", number(host) % 1000, number(host)));
    deleted.tasks += db::erase_host(connection, host, current_time());
    ++deleted.hosts;
  }
}

}  // namespace

DeletedAccount delete_account(db::Connection& connection, const config::Project& project,
                              UserId user) {
  DeletedAccount deleted;
  for (const UserRecord& record : db::find_users(connection, {}, std::array{user})) {
    reset_key(connection, record);
    erase_hosts_of(connection, project, user, deleted);
    for (const char* size : {"", "_sm"}) {
      fs::remove(project.directory /
                 fmt::format("html/user_profile/images/{}{}.jpg", number(user), size));
    }
    db::erase_user(connection, record, current_time());
    // A first contact that still had the old key may have added one.
    erase_hosts_of(connection, project, user, deleted);
  }
  return deleted;
}

}  // namespace allot::project
