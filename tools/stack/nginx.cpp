#include "stack/nginx.h"

#include <fmt/format.h>
#include <unistd.h>

namespace allot::stack {
namespace {

constexpr std::string_view configuration = R"(# Written by "allot up", each time.
daemon off;
{user}
pid run/nginx.ready;
error_log stderr;
events {{
  worker_connections 1000;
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

Process start_nginx(const fs::path& folder, std::string_view servers, const fs::path& log,
                    bool detach) {
  // Left to itself, root's nginx would run as a user who cannot read the project.
  write_file(folder / "run/nginx.conf",
             fmt::format(configuration, fmt::arg("user", geteuid() == 0 ? "user root;" : ""),
                         fmt::arg("servers", servers)));
  fs::remove(folder / "run/nginx.ready");
  Process process({.arguments = {"nginx", "-e", "stderr", "-p", fs::absolute(folder).string(), "-c",
                                 "run/nginx.conf"},
                   .directory = folder,
                   .output = log,
                   .detach = detach});
  // It writes that file once it has its ports.
  process.await([&] { return fs::exists(folder / "run/nginx.ready"); });
  return process;
}

}  // namespace allot::stack
