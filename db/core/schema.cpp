#include "db/core/schema.h"

#include <array>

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

  // The lock goes with the session if this throws.
  const Sql lock("CONCAT('allot_migrate_', CRC32(DATABASE()))");
  if (!connection.value<bool>(Sql("SELECT GET_LOCK({}, 20)", lock))) {
    throw Error("another process is still upgrading the allot_* tables", 0);
  }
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
  connection.execute(Sql("DO RELEASE_LOCK({})", lock));
  return latest_version;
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

bool take_turn(Connection& connection, std::string_view duty, TimePoint now, Seconds period) {
  const std::string name = fmt::format("due:{}", duty);
  const double due = read_state(connection, name);
  const TimePoint next = later(now, period);
  // A time further off than one period was written by a clock that has since been set back.
  if (due > static_cast<double>(number(now)) && due <= static_cast<double>(number(next)))
    return false;
  if (due == 0)
    return connection.execute(Sql("INSERT IGNORE INTO allot_state VALUES ({}, {})", name, next)) ==
           1;
  return connection.execute(Sql("UPDATE allot_state SET value = {} WHERE name = {} AND value = {}",
                                next, name, due)) == 1;
}

}  // namespace allot::db
