#include "stack/nginx.h"

#include <fstream>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"

namespace allot::stack {
namespace {

constexpr std::string_view configuration = R"(# Written by "allot up", each time.
daemon off;
{user}
pid run/nginx.ready;
error_log stderr;
worker_rlimit_nofile {descriptors};
events {{
  worker_connections {descriptors};
}}
http {{
  access_log off;
  server_tokens off;
  client_body_temp_path run/nginx_body;
  fastcgi_temp_path run/nginx_fastcgi;
  proxy_temp_path run/nginx_proxy;
  scgi_temp_path run/nginx_scgi;
  uwsgi_temp_path run/nginx_uwsgi;
{servers}
}}
)";

}  // namespace

void configure_nginx(const fs::path& folder, std::string_view servers) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  // Left to itself, root's nginx would run as a user who cannot read the project.
  write_file(folder / "run/nginx.conf",
             fmt::format(configuration, fmt::arg("user", geteuid() == 0 ? "user root;" : ""),
                         fmt::arg("descriptors", std::min<rlim_t>(descriptors.rlim_max, 16384)),
                         fmt::arg("servers", servers)));
}

bool is_nginx_configured(const fs::path& folder, std::string_view servers) {
  const fs::path file = folder / "run/nginx.conf";
  return fs::exists(file) && read_file(file).ends_with(fmt::format(";\n{}\n}}\n", servers));
}

Process start_nginx(const fs::path& folder, std::string_view servers, const fs::path& log,
                    const fs::path& record) {
  configure_nginx(folder, servers);
  fs::remove(folder / "run/nginx.ready");
  Process process(
      {.arguments = {"nginx", "-p", fs::absolute(folder).string(), "-c", "run/nginx.conf"},
       .directory = folder,
       .output = log,
       .record = record});
  // It writes that file once it has its ports.
  process.await([&] { return fs::exists(folder / "run/nginx.ready"); });
  return process;
}

void stop_orphaned_nginx(const fs::path& folder, const fs::path& record) {
  std::string master;
  if (!(std::ifstream(record) >> master)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(to_number(entry.path().filename().string()).value_or(0));
    const auto is_orphan = [&] {
      constexpr std::size_t session_field = 3;
      const auto status = process_status(id);
      std::string name;
      std::ifstream(entry.path() / "comm") >> name;
      std::error_code gone;
      return status.size() > session_field && status[session_field] == master && name == "nginx" &&
             fs::equivalent(entry.path() / "cwd", folder, gone);
    };
    if (id == 0 || !is_orphan()) continue;
    kill(id, SIGKILL);
    if (!eventually([&] { return !is_orphan(); }))
      throw std::runtime_error("nginx has not stopped");
  }
}

}  // namespace allot::stack
