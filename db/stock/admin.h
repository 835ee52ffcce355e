// What the admin's commands read and write.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/catalog.h"
#include "model/hosts/records.h"

namespace allot::db {

// Statements for the server's administrator that create the database and its account, if missing.
// `client` is the host from which the account may connect.
[[nodiscard]] std::string database_setup_script(const DatabaseLogin& login,
                                                const std::string& client = "127.0.0.1");

void ensure_platform(Connection& connection, const std::string& name, const std::string& title,
                     TimePoint now);

// These throw Error::duplicate_key if the name, or the version, is taken.
AppId insert_app(Connection& connection, const App& app, TimePoint now);
VersionId insert_version(Connection& connection, const AppVersion& version, TimePoint now);
UserId insert_user(Connection& connection, const UserRecord& user);

void deprecate_version(Connection& connection, VersionId version);

// With its id, address, key and password hash only.
[[nodiscard]] std::optional<UserRecord> find_account(Connection& connection,
                                                     const std::string& email);

struct OfferedPlatform {
  std::string name;
  std::string title;
  std::string plan_class;
};

// Those for which there is a version.
[[nodiscard]] std::vector<OfferedPlatform> offered_platforms(Connection& connection);

// After a bulk load the server plans queries as if the tables were still empty, until this is done.
void refresh_index_statistics(Connection& connection);

struct AppProgress {
  std::string app;
  std::int64_t unsent = 0;
  std::int64_t in_progress = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
};

[[nodiscard]] std::vector<AppProgress> progress_by_app(Connection& connection);
// Of up to a thousand hosts that have called since then. 0 if there is none.
[[nodiscard]] Flops median_cpu_speed(Connection& connection, TimePoint seen_since);

[[nodiscard]] std::int64_t count_hosts(Connection& connection, TimePoint seen_since);

}  // namespace allot::db
