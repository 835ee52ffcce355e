// What a project keeps from logs, from the network and from the machine's other users.
#include "project/files/privacy.h"

#include "base/digest.h"
#include "stack/nginx.h"
#include "stack/servers.h"
#include "support/admin.h"
#include "support/servers/own_web_server.h"
#include "web/site.h"

namespace allot::test {
namespace {

bool is_open_to_others(const fs::path& path) {
  return (fs::status(path).permissions() & fs::perms::others_all) != fs::perms::none;
}

std::string response_to(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"curl", "-si", "--noproxy", "*", "--path-as-is"});
  return run({arguments}).output;
}

// Every file of every log folder, once it is known to be private.
std::string all_logs(const fs::path& project) {
  std::string text;
  for (const fs::path& folder : project::log_folders(project)) {
    for (const fs::directory_entry& log : fs::directory_iterator(folder)) {
      if (folder.filename() != "log_web") CHECK_FALSE(is_open_to_others(log));
      text += read_file(log);
    }
  }
  return text;
}

TEST_CASE_METHOD(Admin, "no secret of a sign-up reaches a log, with the scheduler up or down",
                 "[privacy]") {
  const std::string server = GENERATE("private", "nginx", "apache");
  INFO(server);
  const int port = stack::free_port();
  const std::string url = fmt::format("http://127.0.0.1:{}/lab/", port);
  init_on_shared_database(url, {"--web-server", server});
  succeeds({"up"});
  std::optional<Process> own;
  if (server != "private") own.emplace(start_own_web_server(server, folder(), port));

  const std::string hash = md5_hex("secretann@example.org");
  const std::string form = "?email_addr=ann%40example.org&user_name=Ann&passwd_hash=" + hash;
  CHECK_THAT(fetch_page(url + "lookup_account.php" + form), Has("-136"));
  const std::string key(
      after(fetch_page(url + "create_account.php" + form), "<authenticator>").substr(0, 32));
  REQUIRE(key.size() == 32);
  const fleet::Computer computer{.key = key, .seconds = 100};
  const std::string reply = response_to({"--data-binary", computer.request(), url + "cgi-bin/cgi"});
  const std::string_view rest = after(reply, "log?token=");
  const std::string token(rest.substr(0, rest.find_first_not_of("0123456789abcdef_")));
  CHECK_THAT(response_to({url + "cgi-bin/cgi/log?token=" + token}), Has("HTTP/1.1 200"));

  const auto replay = [&] {
    const std::string finish = "account_finish.php?auth=" + key;
    for (const std::string& page :
         {std::string(), "?auth=" + key, std::string("get_project_config.php"),
          "lookup_account.php" + form, "create_account.php" + form, finish, "unknown?auth=" + key,
          "unknown.php?auth=" + key, "download/?auth=" + key, "download/none?auth=" + key,
          "cgi-bin/cgi/log?token=" + token, "cgi-bin/file_upload_handler?auth=" + key}) {
      const std::string response = response_to({"--referer", url + finish, url + page});
      CHECK_THAT(response, Has("HTTP/1.1 "));
      // Or a browser would give the key away when it asks for the icon, outside these lines.
      if (server == "nginx") CHECK_THAT(response, Has("Referrer-Policy: no-referrer"));
    }
    CHECK_THAT(response_to({"--data-binary", std::string(10000, 'x'), url + finish}),
               Has("HTTP/1.1 "));
    if (server != "nginx") CHECK_THAT(response_to({url + "../../" + finish}), Has("HTTP/1.1 400"));
  };
  CHECK_THAT(response_to({url}), Has("HTTP/1.1 200") && Has("How to join"));
  CHECK_THAT(response_to({url + "account_finish.php?auth=" + key}),
             Has("HTTP/1.1 200") && Has("Welcome"));
  replay();
  crash("keeper");
  crash("allot-sched");
  CHECK_THAT(response_to({url + "lookup_account.php" + form}), Has("HTTP/1.1 503"));
  replay();
  CHECK_THAT(response_to({"--location", url}), Has("HTTP/1.1 200") && Has("<scheduler>"));
  write_file(folder() / "html/index.html", "the admin's page");
  CHECK_THAT(response_to({"--location", url}), Has("HTTP/1.1 200") && Has("the admin's page"));

  own.reset();
  succeeds({"down"});
  const std::string logs = all_logs(folder());
  CHECK_THAT(logs, Has("[HOST#1]") && !Has(key) && !Has(hash) && !Has(token));
  if (server == "private") CHECK_THAT(logs, Has("GET: status 503, and 502 from the scheduler"));
  if (server == "apache") CHECK_THAT(logs, Has("/lab/account_finish.php") && Has("AH01079"));
}

TEST_CASE_METHOD(Admin, "over plain HTTP the admin's pages are served only to loopback",
                 "[privacy]") {
  const std::string url = fmt::format("http://127.0.0.1:{}/", stack::free_port());
  init_on_shared_database(url);
  succeeds({"up"});
  const config::Project project = config::load_project(folder());
  // The same site, but the test may say which address it has.
  crash("keeper");
  stack::stop_service(folder(), "nginx");
  const Process nginx = stack::start_nginx(
      folder(),
      "set_real_ip_from 127.0.0.1;\n" +
          web::private_site(project, {.socket = "run/allot.sock", .addresses = {"127.0.0.1"}}),
      folder() / "nginx.out");
  const auto from = [&](const std::string& address, const std::string& page) {
    return response_to({"-H", "X-Real-IP: " + address, "-u",
                        "admin:" + project.options.status_password, url + "cgi-bin/" + page});
  };

  for (const char* page : {"cgi/status", "cgi/metrics", "status"}) {
    for (const char* address : {"198.51.100.7", "2001:db8::1"})
      CHECK_THAT(from(address, page), Has("HTTP/1.1 403") && Has("SSH tunnel"));
    for (const char* address : {"127.0.0.1", "::1"})
      CHECK_THAT(from(address, page), Has("HTTP/1.1 200"));
  }
  CHECK_THAT(from("198.51.100.7", "cgi"), Has("HTTP/1.1 200"));
}

TEST_CASE_METHOD(Admin, "inputs, outputs and logs are closed to other users", "[privacy]") {
  init_on_shared_database(fmt::format("http://127.0.0.1:{}/", stack::free_port()));
  const fs::path logs = config::log_directory(folder());
  const std::vector<fs::path> closed{folder() / "results",  folder() / "upload",
                                     folder() / "download", folder() / "templates",
                                     folder() / "apps",     logs};
  for (const fs::path& path : closed) CHECK(fs::status(path).permissions() == fs::perms::owner_all);

  // As an earlier release left them.
  for (const fs::path& path : closed) fs::permissions(path, fs::perms{0755});
  write_file(logs / "nginx.out", "");
  succeeds({"up"});
  for (const fs::path& path : closed) CHECK(fs::status(path).permissions() == fs::perms::owner_all);
  CHECK_FALSE(is_open_to_others(logs / "nginx.out"));

  // The admin changes to a web server of their own, and lets a group at the answers.
  succeeds({"down"});
  configure("<allot_web_server>apache</allot_web_server><allot_listen>run/sock</allot_listen>");
  fs::permissions(folder() / "results", fs::perms{0775});
  succeeds({"up"});
  CHECK(fs::status(folder() / "download").permissions() == fs::perms{0755});
  CHECK(is_open_to_others(folder() / "html"));
  CHECK(fs::status(folder() / "results").permissions() == fs::perms{0770});
}

TEST_CASE_METHOD(LiveProject, "a stock project's modes stay as they are", "[privacy]") {
  fs::remove(folder() / "database");
  write_file(folder() / "project.xml", "<boinc/>");
  configure("<allot_life_cycle/><allot_web_server>apache</allot_web_server>");
  fs::permissions(folder() / "upload", fs::perms{0775});

  project::make_private(config::load_project(folder()));
  CHECK(fs::status(folder() / "upload").permissions() == fs::perms{0775});
}

}  // namespace
}  // namespace allot::test
