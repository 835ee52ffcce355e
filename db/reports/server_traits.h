// What the database server is like, and the stock tables on it.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "db/core/connection.h"

namespace allot::db {

struct TableLayout {
  std::string engine;
  std::set<std::string, std::less<>> columns;
  std::vector<std::string> indexes;  // Each as its columns, with a comma after each.
};

[[nodiscard]] std::map<std::string, TableLayout, std::less<>> table_layouts(
    Connection& connection, const std::vector<std::string_view>& names);

// Throws if the server would refuse a write.
void probe_writing(Connection& connection);

struct ServerTraits {
  std::string version;
  bool syncs_commits = false;    // A commit is on the disk before the server says that it is made.
  bool logs_statements = false;  // It then refuses every write at READ COMMITTED.
  bool skips_locked = false;
};

[[nodiscard]] ServerTraits server_traits(Connection& connection);

}  // namespace allot::db
