#include "stack/services.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/text.h"
#include "project/files/keys.h"
#include "project/init.h"
#include "stack/client.h"
#include "stack/mariadb.h"
#include "stack/nginx.h"
#include "stack/relocation.h"
#include "web/site.h"

namespace allot::stack {
namespace {

constexpr const char* scheduler_socket = "run/allot.sock";

fs::path record_of(const fs::path& directory, std::string_view service) {
  return directory / "run" / fmt::format("{}.pid", service);
}

std::string client_name(int number) { return fmt::format("client{}", number); }

// Whether running or not.
std::vector<std::string> known_services(const fs::path& directory) {
  std::vector<std::string> names{"mariadb", "allot-sched", "nginx"};
  for (int i = 1; fs::exists(record_of(directory, client_name(i))); ++i) {
    names.push_back(client_name(i));
  }
  return names;
}

// Held while services are started or stopped, so that two commands take turns.
Descriptor lock_services(const fs::path& directory) {
  fs::create_directories(directory / "run");
  fs::permissions(directory / "run", fs::perms::owner_all);
  Descriptor lock(open((directory / "run/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock " + directory.string());
  return lock;
}

// It starts its threads once it has its socket.
Process start_scheduler(const config::Project& project, const std::string& address,
                        const fs::path& log, const fs::path& record) {
  Process process({.arguments = {sibling_program("allot-sched"), "--listen", address},
                   .directory = project.directory,
                   .output = log,
                   .environment = {{"BOINC_PROJECT_DIR", project.directory}},
                   .record = record});
  process.await([&] { return process.thread_count() > 1; });
  return process;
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

void stop_services(const fs::path& directory) {
  const std::vector<std::string> services = known_services(directory);
  // On a full disk MariaDB waits for room for ever. Like the others, it may safely be killed.
  const bool is_stuck = !has_free_space(directory, 1e7);
  for (const std::string& service : std::views::reverse(services)) {
    const fs::path record = record_of(directory, service);
    const auto ends_on = [&](int signal, std::chrono::seconds timeout) {
      if (const pid_t id = recorded_process(record)) kill(id, signal);
      return eventually([&] { return recorded_process(record) == 0; }, timeout);
    };
    // SIGQUIT asks nginx to finish its requests first, but an upload may take hours.
    if (service == "nginx" && ends_on(SIGQUIT, std::chrono::seconds{5})) {
      stop_orphaned_nginx(directory, record);
    } else if (!ends_on(SIGTERM, std::chrono::seconds{is_stuck ? 5 : 60}) &&
               !ends_on(SIGKILL, std::chrono::seconds{60})) {
      throw std::runtime_error(service + " has not stopped");
    }
    fs::remove(record);
  }
}

// Projects that have no note of it get those whose folders they have.
int settle_clients(const fs::path& directory, std::optional<int> wanted) {
  const fs::path note = directory / "run/clients";
  if (wanted) write_file(note, std::to_string(*wanted));
  if (fs::exists(note)) return static_cast<int>(to_number(read_file(note)).value_or(0));
  int count = 0;
  while (fs::exists(directory / "clients" / client_name(count + 1))) ++count;
  return count;
}

}  // namespace

std::vector<std::string> servers_of(const config::Project& project) {
  const bool has_database = fs::exists(project.directory / project::private_database_folder);
  const std::string& web = project.options.web_server;
  std::vector<std::string> names;
  if (!has_database && web.empty()) return names;
  if (has_database) names.emplace_back("mariadb");
  names.emplace_back("allot-sched");
  if (web.empty() || lower(web) == "private") names.emplace_back("nginx");
  return names;
}

void bring_up(const config::Project& project, std::optional<int> clients) {
  const fs::path& directory = project.directory;
  const std::vector<std::string> servers = servers_of(project);
  if (servers.empty()) {
    throw std::runtime_error(
        "this project was not made by `allot init`, so it has no private "
        "database; run allot-sched behind its own web server");
  }
  const bool private_database = servers.front() == "mariadb";
  const bool private_nginx = servers.back() == "nginx";
  if (private_nginx && project::MasterUrl(project.options.master_url).secure) {
    throw std::runtime_error("the private nginx cannot serve an https URL");
  }

  const Descriptor lock = lock_services(directory);
  if (note_place(directory)) stop_services(directory);
  const fs::path logs = config::log_directory(directory);
  fs::create_directories(logs);
  if (project.options.life_cycle) project::ensure_keys(project.key_file(""), "upload");
  std::vector<Process> started;
  const auto ensure = [&](const std::string& service, const auto& start) {
    const fs::path record = record_of(directory, service);
    if (recorded_process(record) == 0) started.push_back(start(logs / (service + ".out"), record));
  };

  if (private_database) {
    ensure("mariadb", [&](const fs::path& log, const fs::path& record) {
      return start({.folder = directory / project::private_database_folder,
                    .log = log,
                    .login = project.options.database,
                    .record = record});
    });
  }
  await_database(project, private_database);
  db::Connection connection(project.options.database);
  project::prepare_database(connection);
  ensure("allot-sched", [&](const fs::path& log, const fs::path& record) {
    const std::string& listen = project.options.listen;
    return start_scheduler(project, private_nginx || listen.empty() ? scheduler_socket : listen,
                           log, record);
  });
  if (private_nginx) {
    ensure("nginx", [&](const fs::path& log, const fs::path& record) {
      stop_orphaned_nginx(directory, record);
      return start_nginx(directory, web::private_site(project, scheduler_socket), log, record);
    });
  }
  for (int i = 1, count = settle_clients(directory, clients); i <= count; ++i) {
    ensure(client_name(i), [&](const fs::path& log, const fs::path& record) {
      Command command = client_command(connection, project, client_name(i));
      command.output = log;
      command.record = record;
      return Process(command);
    });
  }
  trust_local_clients(connection, project);
  for (Process& process : started) process.release();
}

void bring_down(const fs::path& directory) {
  const Descriptor lock = lock_services(directory);
  std::ignore = note_place(directory);
  stop_services(directory);
}

std::vector<std::string> stopped_servers(const config::Project& project) {
  std::vector<std::string> servers = servers_of(project);
  for (const std::string& name : running_services(project.directory)) std::erase(servers, name);
  return servers;
}

std::vector<std::string> running_services(const fs::path& directory) {
  std::vector<std::string> names = known_services(directory);
  std::erase_if(names, [&](const std::string& service) {
    return recorded_process(record_of(directory, service)) == 0;
  });
  return names;
}

}  // namespace allot::stack
