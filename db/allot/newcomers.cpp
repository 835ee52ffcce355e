#include "db/allot/newcomers.h"

#include "db/core/bulk.h"
#include "db/core/schema.h"
#include "model/jobs/states.h"

namespace allot::db {

void Newcomers::lock(const std::set<UserId>& users, int doubtful) {
  if (users.empty()) return;
  std::set<UserId> missing = users;
  std::vector<UserId> to_count;
  const auto read = [&](const std::set<UserId>& wanted) {
    connection_.each(Sql("SELECT user_id, tasks, turn FROM allot_newcomer FORCE INDEX (PRIMARY)"
                         " WHERE user_id IN ({}) FOR UPDATE",
                         wanted),
                     [&](Row& row) {
                       const auto user = row.get<UserId>();
                       Figure figure;
                       row.read(figure.tasks, figure.turn);
                       missing.erase(user);
                       figures_[user] = figure;
                       if (figure.tasks >= doubtful) to_count.push_back(user);
                     });
  };
  read(users);
  if (!missing.empty()) {
    // A row that is not there cannot be locked. A new one is so high that it is counted.
    Sql rows;
    for (const UserId user : missing) rows.add(Sql("({}, 2147483647, 0)", user));
    connection_.execute(
        Sql("INSERT INTO allot_newcomer VALUES {} ON DUPLICATE KEY UPDATE turn = turn + 1", rows));
    read(missing);
  }
  if (to_count.empty()) return;

  for (const UserId user : to_count) figures_[user] = {0, figures_[user].turn, true};
  // "+ 0" keeps the server away from the index of every task in progress.
  connection_.each(Sql("SELECT userid, COUNT(*) FROM result WHERE userid IN ({}) AND"
                       " validate_state = {} AND server_state + 0 = {} GROUP BY userid",
                       to_count, Validation::pending, ServerState::in_progress),
                   [&](Row& row) {
                     Figure& figure = figures_[row.get<UserId>()];
                     row.read(figure.tasks);
                   });
}

std::optional<int> Newcomers::tasks_of(UserId user) const {
  const auto found = figures_.find(user);
  return found == figures_.end() ? std::nullopt : std::optional(found->second.tasks);
}

void Newcomers::add(UserId user, int tasks) {
  const auto found = figures_.find(user);
  if (found == figures_.end() || tasks == 0) return;
  found->second.tasks = std::max(0, found->second.tasks + tasks);
  found->second.changed = true;
}

void Newcomers::store() {
  std::vector<Cells> rows;
  for (const auto& [user, figure] : figures_) {
    if (figure.changed)
      rows.push_back({{"user_id", user}, {"tasks", figure.tasks}, {"turn", figure.turn + 1}});
  }
  upsert_rows(connection_, "allot_newcomer", rows, 1);
}

Sql is_unproven(const Sql& id, const Sql& credit) {
  return Sql(
      "IF({1} > 0, EXISTS (SELECT 1 FROM allot_newcomer WHERE user_id = {0}),"
      " NOT EXISTS (SELECT 1 FROM allot_proven WHERE user_id = {0}))",
      id, credit);
}

std::map<UserId, int> next_newcomers(Connection& connection, int most_results) {
  constexpr std::size_t stretch = 200;
  constexpr std::string_view cursor = "swept:allot_newcomer";
  const auto from = static_cast<std::int64_t>(read_state(connection, cursor));
  const auto users = connection.column<UserId>(Sql(
      "SELECT user_id FROM allot_newcomer WHERE user_id > {} ORDER BY 1 LIMIT {}", from, stretch));
  const std::int64_t to = users.size() == stretch ? number(users.back()) : 0;
  if (to != from) write_state(connection, cursor, static_cast<double>(to));
  Sql counts;
  for (const UserId user : users) {
    counts.add(Sql("SELECT {0}, COUNT(*) FROM (SELECT 1 FROM result WHERE userid = {0}"
                   " AND validate_state = {1} LIMIT {2}) valid",
                   user, Validation::valid, most_results),
               " UNION ALL ");
  }
  std::map<UserId, int> valid;
  if (users.empty()) return valid;
  connection.each(counts, [&](Row& row) {
    int& count = valid[row.get<UserId>()];
    row.read(count);
  });
  return valid;
}

void note_as_proven(Connection& connection, UserId user) {
  connection.execute(Sql("INSERT IGNORE INTO allot_proven VALUES ({})", user));
  connection.execute(Sql("DELETE FROM allot_newcomer WHERE user_id = {}", user));
}

}  // namespace allot::db
