#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/format.h"
#include "base/text.h"
#include "base/xml.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "db/core/schema.h"
#include "db/stock/admin.h"
#include "model/pattern.h"
#include "project/files/privacy.h"
#include "project/init.h"
#include "stack/backup/backup.h"
#include "stack/https.h"
#include "stack/keeper.h"
#include "stack/network.h"
#include "stack/services.h"
#include "web/site.h"

namespace allot::cli {
namespace {

DatabaseLogin login_for(const DatabaseChoice& wanted) {
  if (wanted.login.host.empty()) return project::private_login(stack::free_port());
  DatabaseLogin login = wanted.login;
  login.password = random_token();
  if (!wanted.password_file.empty()) {
    login.password = trim(replace_all(read_file(wanted.password_file), "\xEF\xBB\xBF", ""));
  }
  return login;
}

// A file inside the project's folder moves with it. The file itself may be a link that is renewed.
fs::path as_seen_from(const fs::path& directory, const fs::path& file) {
  const fs::path home = fs::weakly_canonical(fs::absolute(directory));
  const fs::path place = fs::canonical(fs::absolute(file).parent_path()) / file.filename();
  return project::lies_inside(place, home) ? place.lexically_relative(home) : fs::absolute(file);
}

// The lines of config.xml that say where the certificate comes from.
std::string certificate_options(const NewProject& wanted, const project::MasterUrl& url,
                                bool has_private_nginx, const fs::path& directory) {
  const auto line = [](const char* name, const std::string& value) {
    return value.empty() ? "" : fmt::format("    <{0}>{1}</{0}>\n", name, xml::escape(value));
  };
  if (!url.secure || !has_private_nginx) {
    if (wanted.certificate.empty() && wanted.acme_server.empty() && wanted.acme_email.empty())
      return "";
    throw std::invalid_argument(
        "--cert, --acme-server and --email are for an https URL with the private web server");
  }
  if (!wanted.certificate.empty()) {
    std::ignore = stack::Certificate(wanted.certificate, wanted.key, lower(url.host));
    return line("allot_tls_cert", as_seen_from(directory, wanted.certificate)) +
           line("allot_tls_key", as_seen_from(directory, wanted.key));
  }
  if (url.has_numeric_host() ||
      (wanted.acme_server.empty() && (url.is_loopback() || !contains(url.host, ".")))) {
    throw std::invalid_argument(fmt::format(
        "an authority certifies only public names, and {} is none; give --cert and --key",
        url.host));
  }
  if (!wanted.acme_server.empty() && !wanted.acme_server.starts_with("https://")) {
    throw std::invalid_argument(fmt::format(
        "--acme-server needs the URL of a directory, such as {}", stack::usual_authority));
  }
  if (!wanted.acme_email.empty() && !Pattern("^[^@ ]+@[^@ ]+$").found_in(wanted.acme_email))
    throw std::invalid_argument(wanted.acme_email + " is not an e-mail address");
  return line("allot_acme_server",
              wanted.acme_server.empty() ? stack::usual_authority : wanted.acme_server) +
         line("allot_acme_email", wanted.acme_email);
}

project::Blueprint blueprint_for(const NewProject& wanted, const fs::path& directory) {
  const project::MasterUrl url(wanted.url);
  url.require_attachable();
  std::string web_server = wanted.web_server;
  if (web_server.empty()) web_server = url.secure && !wanted.listen.empty() ? "nginx" : "private";
  if (web_server == "private" && !wanted.listen.empty())
    throw std::invalid_argument("--listen needs your own web server; see --web-server");
  std::string listen = wanted.listen;
  if (web_server != "private" && listen.empty())
    listen = fmt::format("127.0.0.1:{}", stack::free_port());
  if (!Pattern("^([A-Za-z0-9.-]*:[0-9]{1,5}|[A-Za-z0-9._-]*/[A-Za-z0-9._/-]+)?$")
           .found_in(listen)) {
    throw std::invalid_argument(listen + " is neither HOST:PORT nor the path of a socket");
  }
  return {url, wanted.name, login_for(wanted.database), wanted.database.login.host.empty(),
          project::whole_project_options(url, web_server, listen) +
              certificate_options(wanted, url, web_server == "private", directory)};
}

fs::path site_file(const config::Project& project) {
  return project.directory / (project.options.web_server + ".conf");
}

// What the admin should know of how volunteers will reach it.
std::string remarks_on_transport(const config::Project& project) {
  const project::MasterUrl url(project.options.master_url);
  if (stack::uses_acme(project)) {
    return fmt::format(
        "\n\n`allot up` will ask {} for a certificate, and so accepts that authority's terms. The "
        "authority must reach this machine as {} on port 80.",
        project.options.acme_server, url.host);
  }
  if (url.secure || url.is_loopback()) return "";
  return "\n\nOver http, volunteers' keys cross the network in the clear. Unless you trust that "
         "network, use an https URL.";
}

std::string describe_status_page(const config::Project& project, Json& json) {
  std::string site = project.options.master_url;
  if (project::has_private_web_server(project)) {
    const project::MasterUrl url(site);
    if (!url.secure && !url.is_loopback())
      site = fmt::format("http://127.0.0.1:{}{}", url.port, url.path);
  }
  const bool is_only_local = site != project.options.master_url;
  const std::string page = project::under(site, project::scheduler_route) + "/status";
  json["status_page"] = page;
  return fmt::format("\nThe status page is {}{}; its password is in config.xml", page,
                     is_only_local ? ", on this machine only" : "");
}

}  // namespace

void init(const Context& context, const NewProject& wanted) {
  // Unlike the other commands, this must not settle on a project in the folder above.
  const char* named = std::getenv("BOINC_PROJECT_DIR");
  fs::path directory = context.directory;
  if (directory.empty())
    directory = named != nullptr && *named != '\0' ? named : fs::current_path();

  const project::Blueprint blueprint = blueprint_for(wanted, directory);
  project::create_folder(directory, blueprint);
  const config::Project project = config::load_project(fs::canonical(directory));
  project::make_private(project);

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
    const std::string file = site_file(project);
    const std::string site = web::own_site(project);
    write_file(file, site);
    json["web_server_configuration"] = file;
    steps += fmt::format("\n\nGive your web server these lines, which are also in {}:\n\n{}", file,
                         trim(site));
  }
  steps += remarks_on_transport(project);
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
  const fs::path& directory = project.directory;
  stack::bring_up(project, clients,
                  foreground ? stack::Keeping::by_caller : stack::Keeping::in_background);
  const std::string log = (config::log_directory(project.directory) / "scheduler.log").string();
  Json json{{"url", project.options.master_url}, {"log", log}};
  std::string text =
      fmt::format("Serving {}\nThe scheduler's log is {}", project.options.master_url, log);
  if (!project.options.status_password.empty()) text += describe_status_page(project, json);
  if (stack::awaits_certificate(project))
    text += "\nHTTPS begins once the first certificate is issued; see keeper.log beside that log";
  if (std::ranges::count(stack::running_services(project.directory), "client1") > 0)
    text += "\nTo ask a client: cd clients/client1 && boinccmd --unix_domain --get_tasks";
  print(context, json, text);
  if (!foreground) return;
  std::fflush(stdout);
  stack::keep_servers(directory);
  // Another `up --foreground` may have taken the servers over.
  const pid_t keeper = recorded_process(stack::record_of(directory, stack::keeper_service));
  if (keeper == 0 || keeper == getpid()) stack::bring_down(directory);
}

void keep(const Context& context) { stack::keep_servers(existing_project(context)); }

void print_site(const Context& context) {
  const config::Project project = load(context);
  if (project.options.listen.empty() || project::has_private_web_server(project)) {
    throw std::runtime_error(
        "first set <allot_web_server> in config.xml to nginx or apache, and <allot_listen> to the "
        "scheduler's address");
  }
  const std::string site = web::own_site(project);
  print(context, {{"web_server", project.options.web_server}, {"lines", site}}, trim(site));
}

void back_up(const Context& context, const fs::path& file) {
  // Not a Session, which would upgrade the tables before they are saved.
  const config::Project project = load(context);
  db::Connection connection = connect(project);
  stack::make_backup(connection, project, file);
  const std::uintmax_t size = fs::file_size(file);
  print(context, {{"file", file.string()}, {"bytes", size}},
        fmt::format("Saved the project in {} ({}). It holds the project's keys, so keep it "
                    "private.",
                    file.string(), short_size(static_cast<double>(size))));
}

void restore(const Context& context, const fs::path& file, const fs::path& folder,
             const DatabaseChoice& database) {
  if (!database.login.host.empty() && database.password_file.empty())
    throw std::invalid_argument("--db-host needs --db-password-file");
  stack::restore_backup(
      file, folder,
      database.login.host.empty() ? std::nullopt : std::optional(login_for(database)));
  const config::Project project = config::load_project(fs::canonical(folder));
  project::make_private(project);
  const bool has_own_site =
      !project.options.listen.empty() && !project::has_private_web_server(project);
  print(context, {{"directory", project.directory.string()}, {"url", project.options.master_url}},
        fmt::format("Restored {} in {}. Start it there with `allot up`, once no other copy runs.{}",
                    project.options.master_url, project.directory.string(),
                    has_own_site ? "\n`allot web-server` prints your web server's lines for that "
                                   "folder. Give download/ its group again, if it had one."
                                 : ""));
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
