#include "cli/session.h"

#include <stdexcept>

#include <fmt/format.h>

#include "base/text.h"
#include "db/core/schema.h"
#include "db/stock/admin.h"
#include "project/init.h"

namespace allot::cli {

fs::path existing_project(const Context& context) {
  fs::path directory = context.directory.empty() ? config::find_project_directory()
                                                 : fs::absolute(context.directory);
  if (!fs::exists(directory / "config.xml")) {
    throw std::runtime_error(
        fmt::format("{} has no config.xml; go to the project's folder, set BOINC_PROJECT_DIR or "
                    "run `allot init`. From another machine only the commands on batches work, "
                    "after `allot login`",
                    directory.string()));
  }
  return directory;
}

config::Project load(const Context& context) {
  config::Project project = config::load_project(existing_project(context));
  for (const config::Fault& fault : project.faults) fmt::print(stderr, "{}\n", fault.text());
  return project;
}

db::Connection connect(const config::Project& project) {
  try {
    return db::Connection(project.options.database, Seconds{3600});
  } catch (const db::Error& error) {
    const bool ours = fs::exists(project.directory / project::private_database_folder);
    throw std::runtime_error(fmt::format("cannot reach the database: {}{}", error.what(),
                                         ours ? "; start it with `allot up`" : ""));
  }
}

UserRecord account_of(db::Connection& connection, const std::string& email) {
  const auto user = db::find_account(connection, lower(trim(email)));
  if (!user) throw std::runtime_error("there is no account with the address " + email);
  return *user;
}

Session::Session(config::Project loaded)
    : project(std::move(loaded)),
      connection(connect(project)),
      schema_version(db::migrate(connection)) {}

}  // namespace allot::cli
