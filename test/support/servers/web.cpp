#include "support/servers/web.h"

#include <unistd.h>

#include "base/text.h"
#include "stack/nginx.h"

namespace allot::test {
namespace {

constexpr std::string_view nginx_site = R"(
server {{
  listen 127.0.0.1:{port};
  access_log access.out;
  location /example/ {{ alias html/; }}
  location /example/download/ {{ alias download/; }}
  {example}
}})";

constexpr std::string_view apache_site = R"(
{modules}
ServerName localhost
Listen 127.0.0.1:{port}
{user}
PidFile run/apache.pid
DefaultRuntimeDir run
ErrorLog apache.out
LogFormat "%h %t \"%r\" %>s \"%{{Referer}}i\"" combined
CustomLog access.out combined
Alias /example/download {folder}/download
Alias /example {folder}/html
<IfModule fcgid_module>
  FcgidIPCDir {folder}/run/fcgid
  FcgidProcessTableFile {folder}/run/fcgid_table
</IfModule>
{example}
)";

}  // namespace

Site::Site(Front front) : project_(url()) {
  const fs::path& folder = project_.folder();
  write_file(folder / "html/index.html",
             fmt::format("<scheduler>http://127.0.0.1:{}/example_cgi/cgi</scheduler>\n", port_));
  // Apache started by root runs as another user.
  fs::permissions(folder, fs::perms::owner_all | fs::perms::others_read | fs::perms::others_exec);
  for (const fs::path& shared : {config::log_directory(folder), folder / "run"}) {
    fs::create_directories(shared);
    fs::permissions(shared, fs::perms::all);
  }
  fs::copy_file(sibling_program("allot-sched"), folder / "cgi-bin/allot-sched");

  if (front == Front::nginx || front == Front::apache_proxy_fcgi) {
    const fs::path socket = folder / "run/allot.sock";
    processes_
        .emplace_back(Command{.arguments = {folder / "cgi-bin/allot-sched", "--listen", socket},
                              .directory = folder,
                              .output = folder / "scheduler.out"})
        .await([&] { return fs::exists(socket); });
  }
  switch (front) {
    case Front::nginx:
      processes_.push_back(
          stack::start_nginx(folder,
                             fmt::format(nginx_site, fmt::arg("port", port_),
                                         fmt::arg("example", example("nginx.conf"))),
                             folder / "nginx.out"));
      break;
    case Front::apache_proxy_fcgi:
      start_apache("apache-proxy-fcgi.conf", {"proxy", "proxy_fcgi"});
      break;
    case Front::apache_fcgid:
      start_apache("apache-fcgid.conf", {"fcgid"});
      break;
    case Front::apache_cgi:
      start_apache("apache-cgi.conf", {"cgid"});
      break;
  }
}

std::string Site::url() const { return fmt::format("http://127.0.0.1:{}/example/", port_); }

std::string Site::example(const std::string& name) const {
  const std::string folder = project_.folder();
  const std::string text = read_file(fs::path(ALLOT_SOURCE_DIR) / "config/examples" / name);
  return replace_all(replace_all(text, "/home/boincadm/projects/example", folder), "/run/allot/",
                     folder + "/run/");
}

void Site::start_apache(const std::string& example_name, const std::vector<std::string>& modules) {
  std::vector<std::string> all{"mpm_event", "authz_core", "alias", "dir"};
  all.insert(all.end(), modules.begin(), modules.end());
  std::string loads;
  for (const std::string& name : all) {
    loads += fmt::format("LoadModule {0}_module /usr/lib/apache2/modules/mod_{0}.so\n", name);
  }
  const fs::path& folder = project_.folder();
  write_file(
      folder / "apache.conf",
      fmt::format(apache_site, fmt::arg("modules", loads), fmt::arg("port", port_),
                  fmt::arg("user", geteuid() == 0 ? "User nobody\nGroup nogroup" : ""),
                  fmt::arg("folder", folder.string()), fmt::arg("example", example(example_name))));
  processes_
      .emplace_back(
          Command{.arguments = {"apache2", "-d", folder, "-f", "apache.conf", "-DFOREGROUND"},
                  .output = folder / "apache.out"})
      .await([&] { return fs::exists(folder / "run/apache.pid"); });
}

fleet::Reply Site::post(const std::string& body, const std::vector<std::string>& options) {
  const fs::path file = project_.folder() / "request.xml";
  write_file(file, body);
  Command command{{"curl", "-sS", "--noproxy", "*", "-H", "Content-Type: text/xml", "--data-binary",
                   "@" + file.string(), fmt::format("http://127.0.0.1:{}/example_cgi/cgi", port_)}};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  return fleet::Reply(run(command).output);
}

Run run(Command command) {
  const ScratchFolder scratch;
  command.output = scratch.path() / "output";
  const int status = Process(command).wait();
  return {status, read_file(command.output)};
}

}  // namespace allot::test
