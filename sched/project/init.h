// Making a new project.
#pragma once

#include <string>
#include <string_view>

#include "base/files.h"
#include "config/project.h"
#include "db/core/connection.h"

namespace allot::project {

struct MasterUrl {
  // Throws std::invalid_argument unless `url` is http(s)://host[:port][/path].
  explicit MasterUrl(std::string_view url);

  [[nodiscard]] std::string text() const { return origin + path; }
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool has_numeric_host() const;

  // Throws std::invalid_argument, naming a URL that would do, if a client would refuse this one.
  void require_attachable() const;

  bool secure = false;
  std::string origin;
  std::string host;
  int port = 80;
  std::string path;  // Starts and ends with '/'.
};

// These two are relative to the master URL,
inline constexpr std::string_view scheduler_route = "cgi-bin/cgi";
inline constexpr std::string_view upload_route = "cgi-bin/file_upload_handler";
// and these to the project's folder.
inline constexpr std::string_view private_database_folder = "database";
inline constexpr std::string_view database_setup_file = "database_setup.sql";

// The address of `route`, whether or not the master URL ends in a slash.
[[nodiscard]] std::string under(const std::string& master_url, std::string_view route);

// Whether `allot up` runs an nginx for it.
[[nodiscard]] bool has_private_web_server(const config::Project& project);

struct Blueprint {
  MasterUrl url;
  std::string name;
  DatabaseLogin database;
  bool private_database = true;
  std::string options;  // Further lines of config.xml.
};

// Writes the folders, keys, master page and config.xml. Throws if `directory` already holds a
// project.
void create_folder(const fs::path& directory, const Blueprint& blueprint);

// For a scheduler alone, with a private database on that loopback port.
void create_folder(const fs::path& directory, const MasterUrl& url, const std::string& name,
                   int database_port);

// With a random password.
[[nodiscard]] DatabaseLogin private_login(int port);

// The options with which a project needs no stock daemon. `listen` may be empty.
[[nodiscard]] std::string whole_project_options(const MasterUrl& url, const std::string& web_server,
                                                const std::string& listen);

// Adds whichever tables and usual platforms are missing.
void prepare_database(db::Connection& connection);

}  // namespace allot::project
