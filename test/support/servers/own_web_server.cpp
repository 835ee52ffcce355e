#include "support/servers/own_web_server.h"

#include <fmt/format.h>
#include <unistd.h>

#include "stack/nginx.h"

namespace allot::test {
namespace {

constexpr std::string_view own_nginx = R"(server {{
  listen 127.0.0.1:{port};
  access_log log_web/access.log;
  error_log log_web/error.log info;
  error_page 404 502 /sorry;
  location = /sorry {{ return 200 sorry; }}
  location ~ \.php$ {{ return 403; }}
  {lines}
}})";

constexpr std::string_view own_apache = R"({modules}
ServerName localhost
Listen 127.0.0.1:{port}
PidFile apache.pid
DefaultRuntimeDir .
{user}
ErrorLog log_web/error.log
LogFormat "%h %t \"%r\" %>s \"%{{Referer}}i\"" combined
<VirtualHost *>
  CustomLog log_web/access.log combined
  Include apache.conf
</VirtualHost>
)";

}  // namespace

Process start_own_web_server(const std::string& server, const fs::path& folder, int port) {
  const fs::path output = folder / "log_web/server.out";
  fs::create_directories(output.parent_path());
  if (server == "nginx") {
    return stack::start_nginx(folder,
                              fmt::format(own_nginx, fmt::arg("port", port),
                                          fmt::arg("lines", read_file(folder / "nginx.conf"))),
                              output);
  }
  std::string modules;
  for (const char* name : {"mpm_event", "authz_core", "alias", "dir", "proxy", "proxy_fcgi"})
    modules += fmt::format("LoadModule {0}_module /usr/lib/apache2/modules/mod_{0}.so\n", name);
  write_file(folder / "main.conf",
             fmt::format(own_apache, fmt::arg("modules", modules), fmt::arg("port", port),
                         fmt::arg("user", geteuid() == 0 ? "User nobody\nGroup nogroup" : "")));
  fs::permissions(folder.parent_path(), fs::perms::others_exec, fs::perm_options::add);
  Process apache({.arguments = {"apache2", "-d", folder, "-f", "main.conf", "-DFOREGROUND"},
                  .output = output});
  apache.await([&] { return fs::exists(folder / "apache.pid"); });
  return apache;
}

}  // namespace allot::test
