// Making a new project.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "db/connection.h"

namespace allot::project {

struct MasterUrl {
  // Throws std::invalid_argument unless `url` is http(s)://host[:port][/path].
  explicit MasterUrl(std::string_view url);

  [[nodiscard]] std::string text() const { return origin + path; }

  bool secure = false;
  std::string origin;
  std::string host;
  int port = 80;
  std::string path;  // Starts and ends with '/'.
};

// Both are relative: the first to the master URL, the second to the project's folder.
inline constexpr std::string_view scheduler_route = "cgi-bin/cgi";
inline constexpr std::string_view private_database_folder = "database";

// Writes the folders, keys, master page and config.xml, for a database on that loopback port.
// Throws if `directory` already holds a project.
void create_folder(const fs::path& directory, const MasterUrl& url, const std::string& name,
                   int database_port);

// Adds whichever tables and usual platforms are missing.
void prepare_database(db::Connection& connection);

}  // namespace allot::project
