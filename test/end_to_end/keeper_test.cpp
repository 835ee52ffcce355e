// A project that is left alone.
#include "support/admin.h"

namespace allot::test {
namespace {

struct AbsentAdmin : Admin {
  [[nodiscard]] bool is_serving() const {
    return contains(
        fetch_page(url + "lookup_account.php?email_addr=a@b.c&passwd_hash=" + std::string(32, 'a')),
        "-136");
  }

  void outlives_crash_of(const std::string& server) const {
    INFO(server);
    crash(server);
    CHECK(eventually([&] { return process_of(server) != 0 && is_serving(); }));
  }

  const int port = stack::free_port();
  const std::string url = fmt::format("http://127.0.0.1:{}/", port);
};

TEST_CASE_METHOD(AbsentAdmin, "each server that dies comes back, and suspended ones can be stopped",
                 "[keeper]") {
  succeeds({"init", "--url", url});
  succeeds({"up"});
  // An edit that is half done does not keep nginx and MariaDB down.
  const std::string config = read_file(folder() / "config.xml");
  REQUIRE(eventually([&] { return is_serving(); }));
  write_file(folder() / "config.xml", "<boinc><config>", owner_only);
  outlives_crash_of("nginx");
  outlives_crash_of("mariadb");
  write_file(folder() / "config.xml", config, owner_only);
  outlives_crash_of("allot-sched");
  CHECK_THAT(read_file(config::log_directory(folder()) / "keeper.log"),
             Has("[WARNING] mariadb has ended"));

  std::vector<pid_t> all;
  for (const char* service : {"keeper", "nginx", "allot-sched", "mariadb"}) {
    all.push_back(process_of(service));
    REQUIRE(all.back() > 0);
    kill(-all.back(), SIGSTOP);
  }
  CHECK(succeeds({"down"}) == "Stopped mariadb, allot-sched, nginx.");
  for (const pid_t id : all) {
    const std::vector<std::string> status = process_status(id);
    CHECK((status.empty() || status.front() == "Z"));
  }
  CHECK_FALSE(stack::connect_to(port));
}

TEST_CASE_METHOD(AbsentAdmin, "in the foreground a server comes back too, until all are stopped",
                 "[keeper]") {
  init_on_shared_database(url);
  const bool by_signal = GENERATE(true, false);
  if (by_signal) succeeds({"up"});  // Its servers are taken over.
  const fs::path output = folder() / "output";
  Process foreground({{sibling_program("allot"), "up", "--foreground"}, folder(), output});
  foreground.await([&] { return contains(read_file(output), "Serving"); });
  outlives_crash_of("allot-sched");

  if (!by_signal) succeeds({"down"});
  CHECK((by_signal ? foreground.stop() : foreground.wait()) == 0);
  CHECK(succeeds({"down"}) == "Nothing was running.");
}

TEST_CASE_METHOD(AbsentAdmin, "a server that ignores every request to end is killed", "[keeper]") {
  init_on_shared_database(url);
  Process hung({.arguments = {"sh", "-c", "trap '' TERM QUIT; : > ready; exec sleep 600"},
                .directory = folder(),
                .record = folder() / "run/nginx.pid"});
  hung.await([&] { return fs::exists(folder() / "ready"); });

  CHECK(succeeds({"down"}) == "Stopped nginx.");
  CHECK(hung.wait() == 128 + SIGKILL);
}

TEST_CASE_METHOD(AbsentAdmin, "logs are rotated, and only four earlier ones are kept", "[keeper]") {
  init_on_shared_database(url);
  configure("<allot_log_mb>0.01</allot_log_mb>");
  const fs::path logs = config::log_directory(folder());
  for (const char* number : {"1", "2", "3", "4"})
    write_file(logs / fmt::format("nginx.out.{}", number), number);
  for (const char* name : {"scheduler.log", "nginx.out"})
    write_file(logs / name, std::string(1'000'000, '.') + "the end\n");
  succeeds({"up"});

  for (const char* name : {"scheduler.log", "nginx.out"}) {
    const fs::path earlier = logs / fmt::format("{}.1", name);
    CHECK(
        eventually([&] { return fs::exists(earlier) && contains(read_file(earlier), "the end"); }));
  }
  CHECK(fs::file_size(logs / "nginx.out.1") <= 20'000);
  CHECK(read_file(logs / "nginx.out.4") == "3");
  CHECK_FALSE(fs::exists(logs / "nginx.out.5"));

  // Both writers go on, in files that have started afresh.
  REQUIRE(eventually([&] { return fs::file_size(logs / "nginx.out") < 10'000; }));
  CHECK(run({{"curl", "-s", "--noproxy", "*", "-d", "junk", url + "cgi-bin/cgi"}}).status == 0);
  CHECK(eventually([&] { return fs::exists(logs / "scheduler.log"); }));
  crash("keeper");
  crash("allot-sched");
  CHECK_FALSE(is_serving());
  CHECK(eventually([&] { return contains(read_file(logs / "nginx.out"), "status 503"); }));
  CHECK(fs::file_size(logs / "nginx.out") < 10'000);
}

}  // namespace
}  // namespace allot::test
