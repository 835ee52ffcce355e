// Many rows in few statements, each far below the server's packet limit. Those that return nothing
// are deferred.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "db/core/connection.h"

namespace allot::db {

// A column and its value. Names must be literals.
struct Cell {
  template <class T>
  Cell(std::string_view name, const T& content) : column(name), value("{}", content) {}

  std::string_view column;
  Sql value;
};

using Cells = std::vector<Cell>;

// Every row must name the same columns in the same order.
void insert_rows(Connection& connection, std::string_view table, std::span<const Cells> rows);

// The same, but a row that exists is updated. The first `key_columns` cells identify it.
void upsert_rows(Connection& connection, std::string_view table, std::span<const Cells> rows,
                 std::size_t key_columns);

// Returns the new row's id.
std::int64_t insert_row(Connection& connection, std::string_view table, const Cells& row);

struct RowChange {
  std::int64_t id = 0;
  Cells cells;
};

// Every change must name the same columns in the same order, and no row twice. Only rows that
// meet `condition` are changed.
void update_rows(Connection& connection, std::string_view table, std::span<const RowChange> changes,
                 const Sql& condition = Sql("TRUE"));

// The same, but it is a conflict if a row does not meet it.
void update_all_rows(Connection& connection, std::string_view table,
                     std::span<const RowChange> changes, const Sql& condition);

// What to do about a row that another transaction has locked.
enum class Locking : std::uint8_t { wait, skip };

[[nodiscard]] Sql for_update(Locking locking);

// Those of the ids that the table has. It takes no locks.
template <class Id>
[[nodiscard]] std::vector<Id> existing_ids(Connection& connection, std::string_view table,
                                           const std::vector<Id>& ids) {
  if (ids.empty()) return {};
  return connection.column<Id>(Sql("SELECT id FROM {} WHERE id IN ({})", Sql::trusted(table), ids));
}

// For maps of hosts to maps of rows: calls `use` for each row of `after` that is new or changed.
template <class ByHost, class Use>
void for_each_change(const ByHost& before, const ByHost& after, const Use& use) {
  for (const auto& [host, rows] : after) {
    const auto& old = before.at(host);
    for (const auto& [key, row] : rows) {
      if (const auto was = old.find(key); was == old.end() || was->second != row)
        use(host, key, row);
    }
  }
}

// Calls `use` with a span of the items, `size` at a time; never with none.
template <class Items, class Use>
void in_batches(const Items& items, const Use& use, std::size_t size = 1000) {
  for (std::size_t at = 0; at < items.size(); at += size) {
    use(std::span(items).subspan(at, std::min(size, items.size() - at)));
  }
}

}  // namespace allot::db
