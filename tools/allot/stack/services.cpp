#include "stack/services.h"

#include <algorithm>
#include <list>
#include <ranges>
#include <stdexcept>

#include <fmt/format.h>
#include <unistd.h>

#include "base/text.h"
#include "project/files/keys.h"
#include "project/files/privacy.h"
#include "project/init.h"
#include "project/keeper_faults.h"
#include "stack/client.h"
#include "stack/https.h"
#include "stack/keeper.h"
#include "stack/mariadb.h"
#include "stack/relocation.h"
#include "stack/web_front.h"
#include "web/site.h"

namespace allot::stack {
namespace {

std::string client_name(int number) { return fmt::format("client{}", number); }

// Whether running or not.
std::vector<std::string> known_services(const fs::path& directory) {
  std::vector<std::string> names{database_service, scheduler_service, web_service};
  for (int i = 1; fs::exists(record_of(directory, client_name(i))); ++i) {
    names.push_back(client_name(i));
  }
  return names;
}

void refuse_root(const config::Project& project) {
  const std::string& url = project.options.master_url;
  if (geteuid() != 0 || project::MasterUrl(url).is_loopback()) return;
  throw std::runtime_error(fmt::format(
      "{0} is open to other machines, so its servers must not run as root. Stop any that do with "
      "`allot down`, give the folder to another account, and start it as that one:\n\n"
      "    chown -R allot: '{1}'\n    sudo -u allot allot -C '{1}' up\n\n"
      "That account must be able to reach the folder. Under /var/lib/allot, `systemctl enable "
      "--now "
      "allot@NAME` starts it with the right to ports 80 and 443.",
      url, replace_all(project.directory.string(), "'", R"('\'')")));
}

// A private server that an interrupted `up` left behind may still be starting.
void await_database(const config::Project& project, bool is_private) {
  if (is_private && eventually([&] { return accepts(project.options.database); })) return;
  try {
    const db::Connection connection(project.options.database);
  } catch (const db::Error& error) {
    const fs::path script = project.directory / project::database_setup_file;
    throw std::runtime_error(fmt::format(
        "cannot reach the database: {}{}", error.what(),
        fs::exists(script) ? "; has its administrator run " + script.string() + "?" : ""));
  }
}

// A server that is suspended would keep the others from ending.
void stop_services(const fs::path& directory) {
  const std::vector<std::string> services = known_services(directory);
  for (const std::string& service : services) {
    if (const pid_t id = recorded_process(record_of(directory, service))) kill(-id, SIGCONT);
  }
  for (const std::string& service : std::views::reverse(services)) stop_service(directory, service);
}

// Projects that have no note of it get those whose folders they have.
int settle_clients(const fs::path& directory, std::optional<int> wanted) {
  const fs::path note = directory / client_count_note;
  if (wanted) write_file(note, std::to_string(*wanted));
  if (fs::exists(note)) return static_cast<int>(to_number(read_file(note)).value_or(0));
  int count = 0;
  while (fs::exists(directory / "clients" / client_name(count + 1))) ++count;
  return count;
}

// Returns whether the served certificate has changed. There is none until the first is issued.
bool settle_certificate(const config::Project& project) {
  if (!needs_certificate(project)) return false;
  if (uses_acme(project) && project.options.acme_server.empty()) {
    throw std::runtime_error(fmt::format(
        "an https URL needs a certificate. In config.xml, name yours in <allot_tls_cert> and "
        "<allot_tls_key>, or an authority: <allot_acme_server>{}</allot_acme_server>",
        usual_authority));
  }
  try {
    return serve_certificate(project, original_certificate(project));
  } catch (const std::runtime_error& error) {
    if (!uses_acme(project))
      throw std::runtime_error(
          fmt::format("{}; see <allot_tls_cert> and <allot_tls_key> in config.xml", error.what()));
    return fs::remove(project.directory / web::served_certificate);
  }
}

void await_first_certificate(const config::Project& project) {
  try {
    Process order = order_certificate(project);
    if (!eventually([&] { return !order.is_running(); }, longest_order)) order.stop();
    order.require_success();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format(
        "no certificate was issued: {}\nSee that <allot_acme_server> and <allot_acme_email> in "
        "config.xml are right, and that the authority can reach this machine as {} on port 80. Or "
        "name a certificate of your own in <allot_tls_cert> and <allot_tls_key>.",
        error.what(), project::MasterUrl(project.options.master_url).host));
  }
  serve_certificate(project, original_certificate(project));
}

// One `allot up`, under the lock.
class Startup {
 public:
  explicit Startup(const config::Project& project)
      : project_(project), directory_(project.directory) {}
  Startup(const Startup&) = delete;
  Startup& operator=(const Startup&) = delete;
  ~Startup() {
    while (!started_.empty()) started_.pop_back();
  }

  void run(std::optional<int> clients, Keeping keeping) {
    const bool has_nginx = project::has_private_web_server(project_);
    if (has_nginx) prepare_web_front();
    const bool has_database = servers_of(project_).front() == database_service;
    if (has_database) ensure(database_service);
    await_database(project_, has_database);
    db::Connection connection(project_.options.database);
    project::prepare_database(connection);
    ensure(scheduler_service);
    if (has_nginx) ensure_web_front(keeping);
    for (int i = 1, count = settle_clients(directory_, clients); i <= count; ++i)
      ensure_client(connection, client_name(i));
    trust_local_clients(connection, project_);

    note_settings_in_force(project_);
    if (keeping == Keeping::by_caller) {
      hold_ending_signals();
      record_process(record_of(directory_, keeper_service), getpid());
    } else if (!is_running(directory_, keeper_service)) {
      started_.push_back(start_keeper(directory_));
    }
    for (Process& process : started_) process.release();
  }

 private:
  void ensure(std::string_view server) {
    if (!is_running(directory_, server)) started_.push_back(start_server(project_, server));
  }

  // What can fail here does so before the slow start of the database.
  void prepare_web_front() {
    const bool has_new_certificate = settle_certificate(project_);
    if (!is_web_front_current(project_)) stop_service(directory_, web_service);
    if (!is_running(directory_, web_service)) {
      require_web_ports(project_);
    } else if (has_new_certificate) {
      reload_web_front(project_);
    }
  }

  void ensure_web_front(Keeping keeping) {
    ensure(web_service);
    if (!awaits_certificate(project_) || keeping == Keeping::by_caller) return;
    await_first_certificate(project_);
    stop_service(directory_, web_service);
    ensure(web_service);
  }

  void ensure_client(db::Connection& connection, const std::string& name) {
    if (is_running(directory_, name)) return;
    Command command = client_command(connection, project_, name);
    command.output = log_of(directory_, name);
    command.record = record_of(directory_, name);
    started_.emplace_back(command);
  }

  const config::Project& project_;
  const fs::path& directory_;
  std::list<Process> started_;
};

}  // namespace

void bring_up(const config::Project& project, std::optional<int> clients, Keeping keeping) {
  const fs::path& directory = project.directory;
  if (servers_of(project).empty()) {
    throw std::runtime_error(
        "this project was not made by `allot init`, so it has no private "
        "database; run allot-sched behind its own web server");
  }
  refuse_root(project);
  const Descriptor lock = lock_services(directory, std::chrono::minutes{10});
  if (!lock) throw std::runtime_error("another `allot up` or `allot down` does not end");
  if (note_place(directory)) {
    fs::remove(record_of(directory, keeper_service));
    stop_services(directory);
  }
  project::make_private(project);
  fs::create_directories(config::log_directory(directory));
  if (project.options.life_cycle) project::ensure_keys(project.key_file(""), "upload");
  Startup(project).run(clients, keeping);
}

// The keeper starts nothing once its record is gone. One in the foreground then stops the services
// too, so it is waited for only when the lock is free again.
void bring_down(const fs::path& directory) {
  const fs::path keeper = record_of(directory, keeper_service);
  const fs::path leaving = record_of(directory, fmt::format("leaving_{}", getpid()));
  const auto dismiss_keeper = [&] {
    const pid_t id = recorded_process(keeper);
    if (id == 0 || id == getpid()) {
      fs::remove(keeper);
      return;
    }
    std::error_code dismissed_already;
    fs::rename(keeper, leaving, dismissed_already);
    for (const int signal : {SIGTERM, SIGCONT}) kill(id, signal);
  };
  fs::create_directory(directory / "run");
  std::ignore = note_place(directory);
  dismiss_keeper();
  {
    // Whoever holds the lock for that long is suspended or hung, and must not hold us up too.
    const Descriptor lock = lock_services(directory, std::chrono::seconds{60});
    dismiss_keeper();  // An `up` that had the lock may have started one.
    stop_services(directory);
  }
  stop_service(directory, leaving.stem().native());
  fs::remove(directory / project::keeper_faults_file);
}

std::vector<std::string> stopped_servers(const config::Project& project) {
  std::vector<std::string> servers = servers_of(project);
  const std::size_t running = std::erase_if(
      servers, [&](const std::string& name) { return is_running(project.directory, name); });
  if (running > 0 && !is_running(project.directory, keeper_service))
    servers.emplace_back(keeper_service);
  return servers;
}

std::vector<std::string> running_services(const fs::path& directory) {
  std::vector<std::string> names = known_services(directory);
  std::erase_if(names, [&](const std::string& name) { return !is_running(directory, name); });
  return names;
}

}  // namespace allot::stack
