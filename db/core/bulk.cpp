#include "db/core/bulk.h"

namespace allot::db {
namespace {

constexpr std::size_t statement_bytes = 1U << 20U;

// The server tries a CASE's branches one by one for each row, so its cost is quadratic.
constexpr std::size_t rows_per_update = 128;

std::size_t bytes_of(const Cells& cells) {
  std::size_t bytes = 0;
  for (const Cell& cell : cells) bytes += cell.value.text().size();
  return bytes;
}

Sql insert_statement(std::string_view table, const Cells& example, const Sql& values) {
  Sql columns;
  for (const Cell& cell : example) columns.add(Sql::trusted(cell.column));
  return Sql("INSERT INTO {} ({}) VALUES {} ", Sql::trusted(table), columns, values);
}

Sql tuple_of(const Cells& cells) {
  Sql values;
  for (const Cell& cell : cells) values.add(cell.value);
  return Sql("({})", values);
}

Sql value_by_id(std::span<const RowChange> changes, std::size_t column) {
  const Sql& first = changes.front().cells[column].value;
  const auto is_first = [&](const RowChange& row) {
    return row.cells[column].value.text() == first.text();
  };
  if (std::ranges::all_of(changes, is_first)) return first;
  Sql branches;
  for (const RowChange& row : changes) {
    if (!is_first(row)) branches += Sql(" WHEN {} THEN {}", row.id, row.cells[column].value);
  }
  return Sql("CASE id{} ELSE {} END", branches, first);
}

Sql update_statement(std::string_view table, std::span<const RowChange> changes,
                     const Sql& condition) {
  Sql assignments;
  const Cells& example = changes.front().cells;
  for (std::size_t i = 0; i < example.size(); ++i) {
    assignments.add(Sql("{}={}", Sql::trusted(example[i].column), value_by_id(changes, i)));
  }
  Sql ids;
  for (const RowChange& row : changes) ids.add(Sql("{}", row.id));
  return Sql("UPDATE {} FORCE INDEX (PRIMARY) SET {} WHERE id IN ({}) AND {}", Sql::trusted(table),
             assignments, ids, condition);
}

void for_each_statement(std::span<const RowChange> changes, const auto& use) {
  while (!changes.empty()) {
    std::size_t count = 0;
    for (std::size_t bytes = 0;
         count < std::min(changes.size(), rows_per_update) && bytes < statement_bytes; ++count) {
      bytes += bytes_of(changes[count].cells);
    }
    use(changes.first(count));
    changes = changes.subspan(count);
  }
}

void insert_with_tail(Connection& connection, std::string_view table, std::span<const Cells> rows,
                      const Sql& tail) {
  Sql values;
  for (const Cells& row : rows) {
    values.add(tuple_of(row));
    if (&row == &rows.back() || values.text().size() >= statement_bytes) {
      connection.defer(insert_statement(table, row, values) += tail);
      values = {};
    }
  }
}

}  // namespace

Sql for_update(Locking locking) {
  return locking == Locking::wait ? Sql("FOR UPDATE") : Sql("FOR UPDATE SKIP LOCKED");
}

void insert_rows(Connection& connection, std::string_view table, std::span<const Cells> rows) {
  insert_with_tail(connection, table, rows, {});
}

void upsert_rows(Connection& connection, std::string_view table, std::span<const Cells> rows,
                 std::size_t key_columns) {
  if (rows.empty()) return;
  Sql updates;
  for (const Cell& cell : std::span(rows.front()).subspan(key_columns)) {
    updates.add(Sql("{0} = VALUES({0})", Sql::trusted(cell.column)));
  }
  insert_with_tail(connection, table, rows, Sql("ON DUPLICATE KEY UPDATE {}", updates));
}

std::int64_t insert_row(Connection& connection, std::string_view table, const Cells& row) {
  return connection.insert(insert_statement(table, row, tuple_of(row)));
}

void update_rows(Connection& connection, std::string_view table, std::span<const RowChange> changes,
                 const Sql& condition) {
  for_each_statement(changes, [&](std::span<const RowChange> some) {
    connection.defer(update_statement(table, some, condition));
  });
}

void update_all_rows(Connection& connection, std::string_view table,
                     std::span<const RowChange> changes, const Sql& condition) {
  for_each_statement(changes, [&](std::span<const RowChange> some) {
    connection.defer(update_statement(table, some, condition),
                     [rows = some.size()](std::size_t matched) {
                       if (matched != rows)
                         throw Error("another program changed a row first", Error::deadlock);
                     });
  });
}

}  // namespace allot::db
