// Which accounts are new, and how many tasks those hold.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "db/core/connection.h"

namespace allot::db {

// For one transaction. Counting an account's tasks means reading all that await validation, so a
// running figure is kept. That misses only tasks that have timed out or were given up, and is
// replaced by a count well before it could matter.
class Newcomers {
 public:
  explicit Newcomers(Connection& connection) : connection_(connection) {}

  // Holds off the users' other requests, and counts afresh from `doubtful` tasks up.
  void lock(const std::set<UserId>& users, int doubtful);

  // Nothing for a user who was not locked.
  [[nodiscard]] std::optional<int> tasks_of(UserId user) const;

  void add(UserId user, int tasks);
  void store();

 private:
  struct Figure {
    int tasks = 0;
    std::int64_t turn = 0;
    bool changed = false;
  };

  Connection& connection_;
  std::map<UserId, Figure> figures_;
};

// An expression for UserRecord::unproven, from those for an account's id and its total credit.
[[nodiscard]] Sql is_unproven(const Sql& id, const Sql& credit);

// The next few of the new accounts that have asked for work, each with its valid results up to that
// many. Repeated calls go round them all.
[[nodiscard]] std::map<UserId, int> next_newcomers(Connection& connection, int most_results);
void note_as_proven(Connection& connection, UserId user);

}  // namespace allot::db
