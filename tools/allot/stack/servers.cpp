#include "stack/servers.h"

#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/text.h"
#include "project/init.h"
#include "stack/mariadb.h"
#include "stack/network.h"
#include "stack/nginx.h"
#include "stack/web_front.h"

namespace allot::stack {
namespace {

Process start_database(const config::Project& project) {
  const DatabaseLogin& login = project.options.database;
  const auto port = static_cast<int>(to_number(after(login.host, ":")).value_or(0));
  if (const std::error_code error = try_port("127.0.0.1", port)) {
    throw std::runtime_error(
        fmt::format("MariaDB cannot have port {}: {}. Give <db_host> in config.xml a free port.",
                    port, error.message()));
  }
  return start({.folder = project.directory / project::private_database_folder,
                .log = log_of(project.directory, database_service),
                .login = login,
                .record = record_of(project.directory, database_service)});
}

// It starts its threads once it has its socket.
Process start_scheduler(const config::Project& project) {
  const std::string& listen = project.options.listen;
  const std::string address =
      project::has_private_web_server(project) || listen.empty() ? scheduler_socket : listen;
  Process process({.arguments = {sibling_program("allot-sched"), "--listen", address},
                   .directory = project.directory,
                   .output = log_of(project.directory, scheduler_service),
                   .environment = {{"BOINC_PROJECT_DIR", project.directory}},
                   .record = record_of(project.directory, scheduler_service)});
  process.await([&] { return process.thread_count() > 1; });
  return process;
}

// Each may safely be killed, but MariaDB then takes longer to start.
std::chrono::seconds time_to_end(const fs::path& directory, std::string_view service) {
  using std::chrono::seconds;
  // On a full disk MariaDB waits for room for ever.
  if (service == web_service || !has_free_space(directory, 1e7)) return seconds{5};
  return seconds{service == database_service ? 60 : 20};
}

}  // namespace

std::vector<std::string> servers_of(const config::Project& project) {
  const bool has_database = fs::exists(project.directory / project::private_database_folder);
  std::vector<std::string> names;
  if (!has_database && project.options.web_server.empty()) return names;
  if (has_database) names.emplace_back(database_service);
  names.emplace_back(scheduler_service);
  if (project::has_private_web_server(project)) names.emplace_back(web_service);
  return names;
}

fs::path record_of(const fs::path& directory, std::string_view service) {
  return directory / "run" / fmt::format("{}.pid", service);
}

fs::path log_of(const fs::path& directory, std::string_view service) {
  return config::log_directory(directory) / fmt::format("{}.out", service);
}

bool is_running(const fs::path& directory, std::string_view service) {
  return recorded_process(record_of(directory, service)) != 0;
}

Descriptor lock_services(const fs::path& directory, std::chrono::seconds patience) {
  fs::create_directory(directory / "run");
  fs::permissions(directory / "run", fs::perms::owner_all);
  Descriptor lock(open((directory / "run/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) throw_errno("cannot lock " + directory.string());
  const bool is_ours =
      eventually([&] { return flock(lock.get(), LOCK_EX | LOCK_NB) == 0; }, patience);
  return is_ours ? std::move(lock) : Descriptor();
}

Process start_server(const config::Project& project, std::string_view server) {
  if (server == database_service) return start_database(project);
  if (server == scheduler_service) return start_scheduler(project);
  return start_web_front(project);
}

void stop_service(const fs::path& directory, std::string_view service) {
  const fs::path record = record_of(directory, service);
  const auto ends_on = [&](int signal, std::chrono::seconds timeout) {
    if (const pid_t id = recorded_process(record)) {
      kill(id, signal);
      kill(-id, SIGCONT);  // Each leads a group of its own.
    }
    return eventually([&] { return recorded_process(record) == 0; }, timeout);
  };
  // SIGQUIT asks nginx to finish its requests first, but an upload may take hours.
  if (!ends_on(service == web_service ? SIGQUIT : SIGTERM, time_to_end(directory, service)) &&
      !ends_on(SIGKILL, std::chrono::seconds{30})) {
    throw std::runtime_error(
        fmt::format("{} cannot be killed; it may be waiting for a disk that has gone", service));
  }
  if (service == web_service) stop_orphaned_nginx(directory, record);
  fs::remove(record);
}

}  // namespace allot::stack
