#pragma once

#include <map>
#include <string>
#include <string_view>

#include "db/core/connection.h"
#include "model/units.h"

namespace allot::db {

// Brings the allot_* tables up to date, and returns their version. Safe to call from several
// processes at once. Needs the right to create tables only if there is something to do. Throws
// if the tables come from a later release.
int migrate(Connection& connection);

// Returns their names. The next migrate() makes them anew, and empty.
std::vector<std::string> drop_own_tables(Connection& connection);

// Creates those of the stock tables that are missing.
void create_stock_tables(Connection& connection);

// Databases from before November 2025 lack this column.
[[nodiscard]] bool has_host_misc(Connection& connection);

// Named numbers that all of a project's servers share. One that was never set is 0.
[[nodiscard]] double read_state(Connection& connection, std::string_view name);
void write_state(Connection& connection, std::string_view name, double value);
[[nodiscard]] TimePoint read_time(Connection& connection, std::string_view name);
void write_time(Connection& connection, std::string_view name, TimePoint time);

// When each periodic task is to run next, by its name.
using DueTimes = std::map<std::string, TimePoint, std::less<>>;
[[nodiscard]] DueTimes read_due_times(Connection& connection);
void store_due_time(Connection& connection, std::string_view task, TimePoint time);

}  // namespace allot::db
