#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/digest.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "db/core/schema.h"
#include "db/stock/admin.h"
#include "model/pattern.h"
#include "project/init.h"
#include "stack/network.h"
#include "stack/services.h"
#include "web/site.h"

namespace allot::cli {
namespace {

DatabaseLogin login_for(const NewProject& wanted) {
  if (wanted.database.host.empty()) return project::private_login(stack::free_port());
  DatabaseLogin login = wanted.database;
  login.password = random_token();
  if (!wanted.password_file.empty()) {
    login.password = trim(replace_all(read_file(wanted.password_file), "\xEF\xBB\xBF", ""));
  }
  return login;
}

project::Blueprint blueprint_for(const NewProject& wanted) {
  const project::MasterUrl url(wanted.url);
  std::string web_server = wanted.web_server;
  if (web_server.empty()) web_server = url.secure ? "nginx" : "private";
  if (web_server == "private" && (url.secure || !wanted.listen.empty())) {
    throw std::invalid_argument("https and --listen need your own web server; see --web-server");
  }
  std::string listen = wanted.listen;
  if (web_server != "private" && listen.empty())
    listen = fmt::format("127.0.0.1:{}", stack::free_port());
  if (!Pattern("^([A-Za-z0-9.-]*:[0-9]{1,5}|[A-Za-z0-9._-]*/[A-Za-z0-9._/-]+)?$")
           .found_in(listen)) {
    throw std::invalid_argument(listen + " is neither HOST:PORT nor the path of a socket");
  }
  return {url, wanted.name, login_for(wanted), wanted.database.host.empty(),
          project::whole_project_options(url, web_server, listen)};
}

// Until a signal comes or a server ends. Whoever runs us then decides whether to start again.
void watch_servers(const config::Project& project) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::fflush(stdout);
  const timespec second{.tv_sec = 1};
  std::vector<std::string> stopped;
  while (stopped.empty() && sigtimedwait(&signals, nullptr, &second) < 0)
    stopped = stack::stopped_servers(project);
  stack::bring_down(project.directory);
  if (!stopped.empty())
    throw std::runtime_error(fmt::format("{} stopped", fmt::join(stopped, ", ")));
}

}  // namespace

void init(const Context& context, const NewProject& wanted) {
  // Unlike the other commands, this must not settle on a project in the folder above.
  const char* named = std::getenv("BOINC_PROJECT_DIR");
  fs::path directory = context.directory;
  if (directory.empty())
    directory = named != nullptr && *named != '\0' ? named : fs::current_path();

  const project::Blueprint blueprint = blueprint_for(wanted);
  project::create_folder(directory, blueprint);
  const config::Project project = config::load_project(fs::canonical(directory));

  Json json{{"directory", directory.string()}, {"url", blueprint.url.text()}};
  std::string steps;
  if (!blueprint.private_database) {
    const std::string script = project.directory / project::database_setup_file;
    json["database_setup"] = script;
    steps += fmt::format(
        "\n\nUnless the database and its account exist, have the server's administrator run:\n\n   "
        " mariadb < '{}'",
        script);
  }
  if (!project.options.listen.empty()) {
    const std::string file = project.directory / (project.options.web_server + ".conf");
    const std::string site = web::own_site(project);
    write_file(file, site);
    json["web_server_configuration"] = file;
    steps += fmt::format("\n\nGive your web server these lines, which are also in {}:\n\n{}", file,
                         trim(site));
  }
  if (!blueprint.url.is_loopback()) {
    steps +=
        "\n\nEach copy of a job will go to another account: see <one_result_per_user_per_wu> in "
        "config.xml.";
  }
  print(context, json,
        fmt::format("Created a project in {}.{}{}Start it with `allot up`.", directory.string(),
                    steps, steps.empty() ? " " : "\n\n"));
}

void up(const Context& context, std::optional<int> clients, bool foreground) {
  const config::Project project = load(context);
  stack::bring_up(project, clients);
  const std::string log = (config::log_directory(project.directory) / "scheduler.log").string();
  Json json{{"url", project.options.master_url}, {"log", log}};
  std::string text =
      fmt::format("Serving {}\nThe scheduler's log is {}", project.options.master_url, log);
  if (!project.options.status_password.empty()) {
    const std::string page =
        project::under(project.options.master_url, project::scheduler_route) + "/status";
    json["status_page"] = page;
    text += fmt::format("\nThe status page is {}; its password is in config.xml", page);
  }
  if (std::ranges::count(stack::running_services(project.directory), "client1") > 0)
    text += "\nTo ask a client: cd clients/client1 && boinccmd --unix_domain --get_tasks";
  print(context, json, text);
  if (foreground) watch_servers(project);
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

void drop_tables(const Context& context, bool confirmed) {
  const config::Project project = load(context);
  if (project.options.life_cycle) {
    throw std::runtime_error(
        "this project runs on Allot's life cycle, which keeps the jobs' outcomes in those tables, "
        "so nothing was dropped");
  }
  if (!confirmed) {
    throw std::runtime_error(
        "this drops all that Allot has stored, such as learnt speeds, roll-outs and the hosts' "
        "last requests. Stop every Allot server first, and then give --yes");
  }
  db::Connection connection = connect(project);
  const std::vector<std::string> tables = db::drop_own_tables(connection);
  print(context, {{"dropped", tables}}, fmt::format("Dropped {} allot_* tables.", tables.size()));
}

}  // namespace allot::cli
