#include <pwd.h>
#include <unistd.h>

#include "base/text.h"
#include "support/admin.h"
#include "support/catch.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(Admin, "from an empty folder to a task sent, and down again", "[commands]") {
  const int port = stack::free_port();
  const std::string url = fmt::format("http://127.0.0.1:{}/lab/", port);
  fails({"up"}, "allot init");
  fails({"init", "--url", "example.org"}, "is not a URL");
  succeeds({"init", "--url", url});
  fails({"init", "--url", url}, "already holds a project");
  CHECK(fs::status(folder() / "config.xml").permissions() == owner_only);
  CHECK(fs::status(folder() / "keys/code_sign_private").permissions() == owner_only);
  fails({"status"}, "allot up");
  Process interrupted({{sibling_program("allot"), "up"}, folder()});
  interrupted.await([&] { return fs::exists(folder() / "database/drafts"); });
  interrupted.stop(SIGKILL);
  succeeds({"up"});
  succeeds({"up"});

  write_file(folder() / "program", "#!/bin/sh\n");
  succeeds({"app", "add", "app"});
  fails({"app", "add", "app"}, "already an app");
  fails({"app", "add", "../app"}, "cannot be the name");
  fails({"version", "add", "app", "1.00", "missing"}, "missing");
  fails({"version", "add", "app", "1.00", "program", "--plan-class", "odd"}, "plan class odd");
  succeeds({"version", "add", "app", "1.00", "program"});
  fails({"version", "add", "app", "1.00", "program"}, "already has version");
  succeeds({"submit", "app", "--name", "job_2"});
  fails({"submit", "app", "--name", "job", "--count", "3"}, "no job was added");
  fails({"submit", "other"}, "no app named other");
  const fleet::Computer computer{.key = succeeds({"user", "add", "a@example.org"}), .seconds = 1e5};

  // After a crash that takes the keeper too, `up` starts what is missing.
  crash("keeper");
  crash("nginx");
  CHECK_THAT(succeeds({"status"}), Has("Not running: nginx, keeper\n") && Has("Run `allot up`."));
  crash("allot-sched");
  crash("mariadb");
  succeeds({"up"});

  CHECK_THAT(fetch_page(url), Has(url + "cgi-bin/cgi</scheduler>"));
  const Run posted = run(
      {{"curl", "-s", "--noproxy", "*", "--data-binary", computer.request(), url + "cgi-bin/cgi"}});
  CHECK(fleet::Reply(posted.output).tasks() == std::vector<std::string>{"job_2_0"});
  CHECK_THAT(succeeds({"status", "--json"}), Has(R"("in_progress": 1,)") && Has(R"("unsent": 0,)"));
  CHECK_THAT(succeeds({"migrate"}), Has("at version"));

  CHECK(succeeds({"down"}) == "Stopped mariadb, allot-sched, nginx.");
  CHECK_FALSE(stack::connect_to(port));
}

TEST_CASE_METHOD(Admin, "an `up` that fails says why and leaves nothing running", "[commands]") {
  const stack::Listener taken;
  succeeds({"init", "--url", fmt::format("http://127.0.0.1:{}/", taken.port)});

  fails({"up"}, fmt::format("Address already in use. Stop the program that `sudo ss -ltnp sport = "
                            ":{}` names",
                            taken.port));
  CHECK(succeeds({"down"}) == "Nothing was running.");
}

TEST_CASE_METHOD(Admin, "an `up` that fails late stops what it has started", "[commands]") {
  const int port = stack::free_port();
  init_on_shared_database(fmt::format("http://127.0.0.1:{}/", port));
  write_file(folder() / "clients", "where a folder belongs");

  fails({"up", "--clients", "1"}, "clients");
  CHECK(succeeds({"down"}) == "Nothing was running.");
  CHECK_FALSE(stack::connect_to(port));
}

TEST_CASE_METHOD(Admin, "init refuses an address that clients refuse", "[commands]") {
  fails({"init", "--url", "http://localhost:8080/lab"}, "Use http://127.0.0.1:8080/lab/");
  fails({"init", "--url", "http://labserver./"}, "as in http://labserver/boinc.project/");
  fails({"init", "--url", "http://labserver:8080/"}, "as in http://labserver:8080/boinc.project/");
  CHECK(fs::is_empty(folder()));
  CHECK_THAT(succeeds({"init", "--url", "http://labserver:8080/boinc.project/"}),
             Has("in the clear"));
}

TEST_CASE_METHOD(Admin, "root may not serve other machines", "[commands]") {
  if (skipped_unless(geteuid() == 0, "root")) return;
  succeeds({"init", "--url", "http://127.lab.example:8080/"});
  fails({"up"}, "chown -R allot: '" + folder().string() + "'");
  CHECK(succeeds({"down"}) == "Nothing was running.");
}

TEST_CASE_METHOD(Admin, "a port that needs privileges is refused with the cure", "[commands]") {
  const int first_free = std::stoi(read_file("/proc/sys/net/ipv4/ip_unprivileged_port_start"));
  if (skipped_unless(first_free > 80, "privileged ports")) return;
  succeeds({"init", "--url", "http://127.0.0.1/"});
  Command command{{sibling_program("allot"), "up"}, folder()};
  if (geteuid() == 0) {
    command.arguments.insert(command.arguments.begin(),
                             {"setpriv", "--inh-caps=-all", "--bounding-set=-net_bind_service"});
  }
  CHECK_THAT(run(command).output,
             Has("cannot have port 80: Permission denied") && Has("enable --now allot@NAME"));
}

TEST_CASE_METHOD(LiveProject, "a stock database on the default socket needs no preparing",
                 "[commands]") {
  execute("DROP TABLE allot_state");
  configure("<db_host>localhost</db_host><db_passwd/><db_user>" +
            std::string(getpwuid(geteuid())->pw_name) + "</db_user>");

  const Run submit =
      run({.arguments = {sibling_program("allot"), "submit", "app"},
           .directory = folder(),
           .environment = {
               {"MYSQL_UNIX_PORT", query<std::string>("SELECT CONCAT(@@datadir, @@socket)")}}});

  CHECK(submit.output == "Submitted 1 job to app.\n");
}

TEST_CASE("the manual page and completion know the commands", "[commands]") {
  const std::string allot = sibling_program("allot");
  const auto completed = [&](const std::string& line) {
    return run({{allot, "complete", line}}).output;
  };

  CHECK(completed("allot ver") == "version\n");
  CHECK(completed("allot -C up version ") == "add\nlist\nrollout\ndeprecate\nrestore\n");
  CHECK(completed("allot submit app --qu") == "--quorum\n");
  CHECK(completed("allot stats reset --ho") == "--host\n");
  CHECK(completed("allot -C ").empty());
  CHECK_THAT(run({{allot, "manual-page"}}).output,
             Has("allot collect batch folder") && Has(R"(\-\-quorum)"));
}

TEST_CASE("an installation has the programs, and units that name them", "[commands]") {
  const ScratchFolder prefix;
  const fs::path& top = prefix.path();
  REQUIRE(run({{"cmake", "--install", sibling_program(""), "--prefix", top}}).status == 0);

  CHECK(run({{top / "bin/allot-sched", "--version"}}).output == ALLOT_VERSION "\n");
  CHECK(fs::exists(top / "bin/allot-wrapper"));
  CHECK_THAT(read_file(top / "share/man/man1/allot.1"), Has("allot submit app"));
  CHECK_THAT(read_file(top / "lib/systemd/system/allot@.service"),
             Has("ExecStart=" + (top / "bin/allot").string() + " "));
}

}  // namespace
}  // namespace allot::test
