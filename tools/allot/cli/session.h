// What every command starts from.
#pragma once

#include "base/files.h"
#include "config/project.h"
#include "db/core/connection.h"
#include "model/hosts/records.h"

namespace allot::cli {

struct Context {
  fs::path directory;  // Empty to find the project as allot-sched does.
  bool json = false;
};

// All of these throw with a message for the admin.
[[nodiscard]] fs::path existing_project(const Context& context);

// Prints the files' faults on standard error.
[[nodiscard]] config::Project load(const Context& context);

[[nodiscard]] db::Connection connect(const config::Project& project);

[[nodiscard]] UserRecord account_of(db::Connection& connection, const std::string& email);

// A project's files and its database, with our tables up to date.
struct Session {
  explicit Session(const Context& context) : Session(load(context)) {}
  explicit Session(config::Project loaded);

  config::Project project;
  db::Connection connection;
  int schema_version;
};

}  // namespace allot::cli
