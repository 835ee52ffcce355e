#include "db/core/schema.h"

#include <array>

#include "db/core/lease.h"

namespace allot::db {
namespace {

constexpr std::string_view stock_schema =
#include "embedded/stock_schema.inc"
    ;

// Each must be safe to run again after a crash halfway through.
constexpr auto migrations = std::to_array<std::string_view>({
#include "embedded/migration_1.inc"
    ,
#include "embedded/migration_2.inc"
    ,
#include "embedded/migration_3.inc"
    ,
#include "embedded/migration_4.inc"
    ,
#include "embedded/migration_5.inc"
    ,
#include "embedded/migration_6.inc"
    ,
#include "embedded/migration_7.inc"
    ,
#include "embedded/migration_8.inc"
    ,
#include "embedded/migration_9.inc"
    ,
#include "embedded/migration_10.inc"
    ,
#include "embedded/migration_11.inc"
    ,
#include "embedded/migration_12.inc"
    ,
#include "embedded/migration_13.inc"
    ,
#include "embedded/migration_14.inc"
});

constexpr int latest_version = migrations.size();

void run_script(Connection& connection, std::string_view script) {
  for (auto end = script.find(";\n"); end != std::string_view::npos; end = script.find(";\n")) {
    connection.execute(Sql::trusted(script.substr(0, end)));
    script.remove_prefix(end + 1);
  }
}

int stored_version(Connection& connection) {
  try {
    return static_cast<int>(read_state(connection, "schema_version"));
  } catch (const Error& error) {
    if (error.code() != Error::no_such_table) throw;
    return 0;
  }
}

}  // namespace

int migrate(Connection& connection) {
  if (stored_version(connection) == latest_version) return latest_version;

  const Lease lease(connection, "migrate", Seconds{20});
  if (!lease) throw Error("another process is still upgrading the allot_* tables", 0);
  const int found = stored_version(connection);
  if (found > latest_version) {
    throw Error(fmt::format("the allot_* tables have version {}, and this release knows only {}",
                            found, latest_version),
                0);
  }
  for (int version = found; version < latest_version; ++version) {
    run_script(connection, migrations.at(static_cast<std::size_t>(version)));
    write_state(connection, "schema_version", version + 1);
  }
  return latest_version;
}

std::vector<std::string> drop_own_tables(Connection& connection) {
  // The one with the version goes first, so that a drop that is cut short can be migrated again.
  const auto tables = connection.column<std::string>(Sql(
      "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
      " AND table_name REGEXP _utf8mb4'^allot_[a-z_]+$' ORDER BY table_name <> 'allot_state', 1"));
  for (const std::string& table : tables)
    connection.execute(Sql("DROP TABLE {}", Sql::trusted(table)));
  return tables;
}

void create_stock_tables(Connection& connection) { run_script(connection, stock_schema); }

bool has_host_misc(Connection& connection) {
  constexpr int unknown_column = 1054;
  try {
    return connection.column<std::string>(Sql("SELECT misc FROM host LIMIT 0")).empty();
  } catch (const Error& error) {
    if (error.code() != unknown_column) throw;
    return false;
  }
}

double read_state(Connection& connection, std::string_view name) {
  return connection.value<double>(Sql("SELECT value FROM allot_state WHERE name = {}", name));
}

void write_state(Connection& connection, std::string_view name, double value) {
  connection.execute(
      Sql("INSERT INTO allot_state VALUES ({0}, {1}) ON DUPLICATE KEY UPDATE value = {1}", name,
          value));
}

TimePoint read_time(Connection& connection, std::string_view name) {
  return later(TimePoint{}, Seconds{read_state(connection, name)});
}

void write_time(Connection& connection, std::string_view name, TimePoint time) {
  write_state(connection, name, static_cast<double>(number(time)));
}

DueTimes read_due_times(Connection& connection) {
  DueTimes times;
  connection.each(Sql("SELECT SUBSTRING(name, 5), value FROM allot_state WHERE name LIKE 'due:%'"),
                  [&](Row& row) {
                    TimePoint& time = times[row.get<std::string>()];
                    time = later(TimePoint{}, row.get<Seconds>());
                  });
  return times;
}

void store_due_time(Connection& connection, std::string_view task, TimePoint time) {
  write_time(connection, fmt::format("due:{}", task), time);
}

}  // namespace allot::db
