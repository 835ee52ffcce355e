#include "cli/commands.h"

#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>

#include "base/clock.h"
#include "cli/output.h"
#include "cli/session.h"
#include "db/admin.h"
#include "db/runtimes.h"
#include "db/schema.h"
#include "policy/catalog.h"
#include "project/scaffold.h"
#include "project/users.h"
#include "stack/network.h"
#include "stack/services.h"

namespace allot::cli {

void init(const Context& context, const std::string& url, const std::string& name) {
  // Unlike the other commands, this must not settle on a project in the folder above.
  const char* named = std::getenv("BOINC_PROJECT_DIR");
  fs::path directory = context.directory;
  if (directory.empty())
    directory = named != nullptr && *named != '\0' ? named : fs::current_path();

  const project::MasterUrl master(url);
  project::create_folder(directory, master, name, stack::free_port());
  print(context, {{"directory", directory.string()}, {"url", master.text()}},
        fmt::format("Created a project in {}. Start it with `allot up`.", directory.string()));
}

void up(const Context& context) {
  const config::Project project = load(context);
  stack::bring_up(project);
  const std::string log = (config::log_directory(project.directory) / "scheduler.log").string();
  print(context, {{"url", project.options.master_url}, {"log", log}},
        fmt::format("Serving {}\nThe scheduler's log is {}", project.options.master_url, log));
}

void down(const Context& context) {
  const fs::path directory = existing_project(context);
  const std::vector<std::string> running = stack::running_services(directory);
  stack::bring_down(directory);
  print(context, {{"stopped", running}},
        running.empty() ? "Nothing was running."
                        : fmt::format("Stopped {}.", fmt::join(running, ", ")));
}

void migrate(const Context& context) {
  const int version = Session(context).schema_version;
  print(context, {{"schema_version", version}},
        fmt::format("The allot_* tables are at version {}.", version));
}

void status(const Context& context) {
  Session session(context);
  const auto hosts = db::count_hosts(session.connection, TimePoint{});
  const auto active = db::count_hosts(session.connection, later(current_time(), -one_day));

  constexpr std::string_view row = "{:<24} {:>10} {:>12} {:>10} {:>10}\n";
  std::string text = fmt::format(row, "app", "unsent", "in progress", "succeeded", "failed");
  Json apps = Json::array();
  for (const db::AppProgress& app : db::progress_by_app(session.connection)) {
    text += fmt::format(row, app.app, app.unsent, app.in_progress, app.succeeded, app.failed);
    apps.push_back({{"name", app.app},
                    {"unsent", app.unsent},
                    {"in_progress", app.in_progress},
                    {"succeeded", app.succeeded},
                    {"failed", app.failed}});
  }
  print(context, {{"apps", apps}, {"hosts", hosts}, {"hosts_last_day", active}},
        fmt::format("{}Hosts: {}, of which {} called in the last day.", text, hosts, active));
}

void add_app(const Context& context, const App& app) {
  Session session(context);
  const auto id = number(project::add_app(session.connection, app));
  print(context, {{"id", id}}, fmt::format("Added the app {}.", app.name));
}

void add_version(const Context& context, const project::NewVersion& version) {
  Session session(context);
  if (!policy::define_class(version.plan_class, session.project.plan_classes)) {
    throw std::runtime_error(fmt::format(
        "the plan class {} is {}, so no host could run this version", version.plan_class,
        session.project.plan_classes ? "missing or faulty in plan_class_spec.xml"
                                     : "not a built-in one"));
  }
  const auto id = number(project::add_version(session.connection, session.project, version));
  print(context, {{"id", id}},
        fmt::format("Added {} {} for {}{}{} as AV#{}.", version.app, version.version,
                    version.platform, version.plan_class.empty() ? "" : ", ", version.plan_class,
                    id));
}

void deprecate_version(const Context& context, const std::string& target,
                       const std::string& version) {
  Session session(context);
  std::vector<std::int64_t> ids;
  for (const VersionId id : project::deprecate_versions(session.connection, target, version))
    ids.push_back(number(id));
  print(context, {{"deprecated", ids}}, fmt::format("Deprecated AV#{}.", fmt::join(ids, ", AV#")));
}

void reset_statistics(const Context& context, const std::string& app, std::int64_t version,
                      std::int64_t host) {
  Session session(context);
  const db::RuntimeScope scope{
      app.empty() ? AppId{} : project::find_app(session.connection, app).id, VersionId{version},
      HostId{host}};
  db::Transaction transaction(session.connection);
  db::forget_stock_aprs(session.connection, scope);
  const std::size_t count = db::forget_runtimes(session.connection, scope);
  transaction.commit();
  print(context, {{"forgotten", count}},
        fmt::format("Forgot the run times of {} pairs of host and version.", count));
}

void add_user(const Context& context, const std::string& email, const std::string& name) {
  Session session(context);
  const UserRecord user = project::add_user(session.connection, email, name);
  // The key alone, so that a script can capture it.
  print(context, {{"id", number(user.id)}, {"authenticator", user.authenticator}},
        user.authenticator);
}

void submit(const Context& context, const project::Submission& submission) {
  Session session(context);
  project::submit(session.connection, session.project, submission);
  print(context, {{"jobs", submission.count}},
        fmt::format("Submitted {} job{} to {}.", submission.count, submission.count == 1 ? "" : "s",
                    submission.app));
}

}  // namespace allot::cli
