#include "stack/services.h"

#include <array>
#include <fstream>
#include <ranges>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "project/scaffold.h"
#include "stack/mariadb.h"
#include "stack/nginx.h"

namespace allot::stack {
namespace {

// In the order in which they start.
constexpr std::array<std::string_view, 3> services{"mariadb", "allot-sched", "nginx"};
constexpr const char* scheduler_socket = "run/allot.sock";

constexpr std::string_view site = R"(
  upstream allot {{
    server unix:{socket};
    keepalive 32;
  }}
  server {{
    listen {listen};
    location = {path}{route} {{
      client_max_body_size 64m;
      fastcgi_pass allot;
      fastcgi_keep_conn on;
      fastcgi_param REQUEST_METHOD $request_method;
      fastcgi_param CONTENT_LENGTH $content_length;
      fastcgi_param REMOTE_ADDR $remote_addr;
    }}
    location {path}download/ {{
      alias download/;
      default_type application/octet-stream;
    }}
    location {path} {{
      alias html/;
    }}
  }})";

// A process id alone may since have gone to another program, so its start time is kept with it.
std::string start_time(pid_t id) {
  constexpr std::size_t start_time_field = 19;
  const auto status = process_status(id);
  return status.size() > start_time_field && status[0] != "Z" ? status[start_time_field] : "";
}

fs::path record_of(const fs::path& directory, std::string_view service) {
  return directory / "run" / fmt::format("{}.pid", service);
}

// 0 if it is not running.
pid_t running(const fs::path& directory, std::string_view service) {
  pid_t id = 0;
  std::string started;
  std::ifstream(record_of(directory, service)) >> id >> started;
  return id > 0 && !started.empty() && start_time(id) == started ? id : 0;
}

// Held while services are started or stopped, so that two commands take turns.
Descriptor lock_services(const fs::path& directory) {
  fs::create_directories(directory / "run");
  fs::permissions(directory / "run", fs::perms::owner_all);
  Descriptor lock(open((directory / "run/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock || flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock " + directory.string());
  return lock;
}

Process start_scheduler(const fs::path& directory, const fs::path& log) {
  fs::remove(directory / scheduler_socket);
  Process process({.arguments = {sibling_program("allot-sched"), "--listen", scheduler_socket},
                   .directory = directory,
                   .output = log,
                   .environment = {{"BOINC_PROJECT_DIR", directory}},
                   .detach = true});
  process.await([&] { return fs::exists(directory / scheduler_socket); });
  return process;
}

std::string site_for(const project::MasterUrl& url) {
  const bool local = url.host == "localhost" || url.host.starts_with("127.");
  const std::string address = url.host == "localhost" ? "127.0.0.1" : url.host;
  return fmt::format(site, fmt::arg("socket", scheduler_socket), fmt::arg("path", url.path),
                     fmt::arg("route", project::scheduler_route),
                     fmt::arg("listen", fmt::format("{}:{}", local ? address : "*", url.port)));
}

}  // namespace

void bring_up(const config::Project& project) {
  const fs::path& directory = project.directory;
  const fs::path database = directory / project::private_database_folder;
  const project::MasterUrl url(project.options.master_url);
  if (!fs::exists(database)) {
    throw std::runtime_error(
        "this project was not made by `allot init`, so it has no private "
        "database; run allot-sched behind its own web server");
  }
  if (url.secure) throw std::runtime_error("the private nginx cannot serve an https URL");

  const Descriptor lock = lock_services(directory);
  const fs::path logs = config::log_directory(directory);
  fs::create_directories(logs);
  std::vector<Process> started;
  const auto ensure = [&](std::string_view service, const auto& start) {
    if (running(directory, service) != 0) return;
    const pid_t id = started.emplace_back(start(logs / fmt::format("{}.out", service))).id();
    write_file(record_of(directory, service), fmt::format("{} {}\n", id, start_time(id)));
  };

  ensure(services[0], [&](const fs::path& log) {
    return start(
        {.folder = database, .log = log, .login = project.options.database, .detach = true});
  });
  db::Connection connection(project.options.database);
  project::prepare_database(connection);
  ensure(services[1], [&](const fs::path& log) { return start_scheduler(directory, log); });
  ensure(services[2],
         [&](const fs::path& log) { return start_nginx(directory, site_for(url), log, true); });
  for (Process& process : started) process.release();
}

void bring_down(const fs::path& directory) {
  const Descriptor lock = lock_services(directory);
  for (const std::string_view service : std::views::reverse(services)) {
    // SIGQUIT is how nginx is asked to finish its requests first.
    if (const pid_t id = running(directory, service))
      kill(id, service == "nginx" ? SIGQUIT : SIGTERM);
    if (!eventually([&] { return running(directory, service) == 0; })) {
      throw std::runtime_error(fmt::format("{} has not stopped", service));
    }
    fs::remove(record_of(directory, service));
  }
}

std::vector<std::string> running_services(const fs::path& directory) {
  std::vector<std::string> names;
  for (const std::string_view service : services) {
    if (running(directory, service) != 0) names.emplace_back(service);
  }
  return names;
}

}  // namespace allot::stack
