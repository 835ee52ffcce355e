// Projects made by `allot init`, with real servers and real clients.
#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include "base/digest.h"
#include "project/apps/apps.h"
#include "project/files/storage.h"
#include "support/admin.h"
#include "support/servers/own_web_server.h"
#include "support/uploading.h"

namespace allot::test {
namespace {

// The second client never finishes, and the first lies.
constexpr const char* unreliable_factor = R"sh(#!/bin/sh
case $PWD in */client2/*) exec sleep 600 ;; */client1/*) exec echo wrong ;; esac
factor
)sh";

TEST_CASE_METHOD(Admin, "real clients finish a batch, though one is killed and one lies",
                 "[walk_through]") {
  write_file(folder() / "factor", unreliable_factor);
  write_file(folder() / "inputs/a", "12\n");
  write_file(folder() / "inputs/b", "35\n");
  succeeds({"init", "--url", fmt::format("http://127.0.0.1:{}/", stack::free_port())});
  add_options(folder(),
              "<min_sendwork_interval>0</min_sendwork_interval><next_rpc_delay>2</next_rpc_delay>");
  succeeds({"up"});
  succeeds({"app", "add", "factor", "factor"});
  succeeds({"submit", "factor", "--each", "inputs", "--batch", "first", "--quorum", "2", "--copies",
            "4", "--fpops", "1e9"});
  succeeds({"up", "--clients", "4"});

  const fs::path logs = config::log_directory(folder());
  for (const char* client : {"client1.out", "client2.out"})
    REQUIRE(eventually([&] { return contains(read_file(logs / client), "Starting task"); }));
  crash("client2");
  // The week until its deadlines passes at once.
  db::Connection database(config::load_project(folder()).options.database);
  database.execute(db::Sql(
      "UPDATE result r JOIN user u ON u.id = r.userid JOIN workunit w ON w.id = r.workunitid"
      " SET r.report_deadline = 1, w.transition_time = 1 WHERE u.name = 'client2'"));
  const Run collected = allot({"collect", "first", "outputs", "--timeout", "4m"});

  std::string log;
  std::ignore =
      eventually([&] { return contains(log = read_file(logs / "scheduler.log"), "disagrees"); });
  INFO(collected.output << log << read_file(logs / "client1.out"));
  REQUIRE(collected.status == 0);
  CHECK(read_file(folder() / "outputs/a/stdout") == "12: 2 2 3\n");
  CHECK(read_file(folder() / "outputs/b/stdout") == "35: 5 7\n");
  CHECK_THAT(log, Has("missed its deadline") && Has("disagrees with the answer"));
}

void check_account_pages(const std::string& url, const fs::path& folder) {
  const std::string passwd_hash = md5_hex("secretann@example.org");
  const auto page = [&](const std::string& name, const std::string& query) {
    return fetch_page(fmt::format("{}{}_account.php?{}", url, name, query));
  };
  const std::string ann = "email_addr=Ann%40example.org&user_name=Ann&passwd_hash=";
  CHECK_THAT(fetch_page(url + "get_project_config.php"),
             Has("<master_url>" + url) && !Has("disabled"));
  CHECK_THAT(page("lookup", ann + passwd_hash), Has("-136"));
  const std::string key = page("create", ann + passwd_hash);
  CHECK_THAT(key, Has("<authenticator>"));
  CHECK(page("lookup", ann + passwd_hash) == key);
  CHECK(page("create", ann + passwd_hash) == key);
  CHECK_THAT(page("lookup", ann + md5_hex("other")), Has("-206"));
  CHECK_THAT(page("create", ann + md5_hex("other")), Has("-137"));
  CHECK_THAT(page("create", "email_addr=b&user_name=B&passwd_hash=" + passwd_hash), Has("-205"));
  CHECK_THAT(page("create", "email_addr=b@c.d&user_name=%3Cb%3E&passwd_hash=" + passwd_hash),
             Has("<authenticator>"));

  add_options(folder, "<disable_account_creation/>");
  CHECK_THAT(fetch_page(url + "get_project_config.php"), Has("<account_creation_disabled/>"));
  CHECK_THAT(page("create", "email_addr=b@c.d&user_name=B&passwd_hash=" + passwd_hash),
             Has("no new accounts"));
  CHECK(page("lookup", ann + passwd_hash) == key);
}

void check_transfers(const std::string& url, const config::Project& files) {
  write_file(files.directory / "download/file", "content");
  CHECK(fetch_page(url + "download/file") == "content");
  CHECK_THAT(fetch_page(url), Has("<scheduler>"));

  db::Connection database(files.options.database);
  project::add_app(database, {.name = "app"});
  project::submit(database, files, {.app = "app", .outputs = {"out"}});
  database.execute(db::Sql("UPDATE result SET server_state = 4, report_deadline = 2e9"));
  const auto text = database.value<std::string>(db::Sql("SELECT xml_doc_in FROM result"));
  const xml::Document document(text);
  const xml::Element info = document.top()["file_info"];
  write_file(files.directory / "body", upload_request(info, std::string(3'000'000, 'x')));
  CHECK_THAT(run({.arguments = {"curl", "-s", "--noproxy", "*", "--data-binary", "@body",
                                info["url"].text()},
                  .directory = files.directory})
                 .output,
             Has("<status>0<"));
  CHECK(fs::file_size(project::upload_path(files, info["name"].text())) == 3'000'000);
}

TEST_CASE_METHOD(Admin, "the admin's own servers work with what init gives them", "[own_servers]") {
  const std::string server = GENERATE("nginx", "apache");
  LiveProject other;
  const int port = stack::free_port();
  const std::string url = fmt::format("http://127.0.0.1:{}/lab/", port);
  const std::string printed =
      succeeds({"init", "--url", url, "--web-server", server, "--db-name", server, "--db-user",
                server, "--db-host", config::load_project(other.folder()).options.database.host});
  const config::Project files = config::load_project(folder());
  const std::string site = read_file(folder() / (server + ".conf"));
  CHECK_THAT(printed, Has(std::string(trim(site))) && !Has(files.options.database.password));
  CHECK(succeeds({"web-server"}) == trim(site));
  CHECK(fs::status(folder() / "database_setup.sql").permissions() == owner_only);

  fails({"up"}, "database_setup.sql");
  const Descriptor script(open((folder() / "database_setup.sql").c_str(), O_RDONLY | O_CLOEXEC));
  REQUIRE(run({.arguments = {"mariadb", "--no-defaults", "-u", getpwuid(geteuid())->pw_name, "-S",
                             other.query<std::string>("SELECT CONCAT(@@datadir, @@socket)")},
               .input = script.get()})
              .output.empty());
  succeeds({"up"});
  const Process web = start_own_web_server(server, folder(), port);

  check_account_pages(url, folder());
  check_transfers(url, files);
  CHECK(db::Connection(files.options.database)
            .value<std::string>(db::Sql("SELECT passwd_hash FROM user"))
            .starts_with("$2y$10$"));
  CHECK(succeeds({"down"}) == "Stopped allot-sched.");
}

}  // namespace
}  // namespace allot::test
