#include <atomic>
#include <future>

#include <fcntl.h>

#include "base/text.h"
#include "fleet/fastcgi_client.h"
#include "support/catch.h"
#include "support/servers/scheduler_process.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

TEST_CASE("each example file serves a whole exchange", "[servers]") {
  const Front front =
      GENERATE(Front::nginx, Front::apache_proxy_fcgi, Front::apache_fcgid, Front::apache_cgi);
  INFO("front " << static_cast<int>(front));
  Site site(front);
  site.project().add_version();
  site.project().submit(40);
  site.project().configure("<allot_limit_risk>0</allot_limit_risk>");
  fleet::Computer computer = site.project().new_computer();
  computer.seconds = 40'000;

  computer.accept(site.post(computer.request()));
  REQUIRE(computer.tasks.size() == 40);

  // Two megabytes, which is past every web server's default, and with no length announced.
  computer.finish_all();
  for (fleet::FinishedTask& task : computer.finished) task.stderr_text.assign(50'000, '.');
  CHECK(site.post(computer.request(), {"-H", "Transfer-Encoding: chunked"}).acknowledged().size() ==
        40);
  CHECK(site.project().query<std::string>("SELECT external_ip_addr FROM host") == "127.0.0.1");
  CHECK_THAT(site.post("<scheduler_req").messages(), Has("could not read"));
  if (front != Front::apache_fcgid) {  // That has an error page of its own for this.
    CHECK_THAT(site.post(std::string((64U << 20U) + 1, ' ')).messages(), Has("max_tasks_reported"));
  }

  // A volunteer's link is not logged, also when the scheduler is down.
  const fs::path& folder = site.project().folder();
  const std::string link = replace_all(site.url(), "example/", "example_cgi/cgi/log?token=s3cret");
  for (int round = 0; round < 2; ++round) {
    CHECK(run({{"curl", "-s", "--noproxy", "*", "--referer", link, link}}).status == 0);
    fs::remove(folder / "run/allot.sock");
  }
  CHECK(run({{"curl", "-s", "--noproxy", "*", site.url() + "last"}}).status == 0);
  REQUIRE(eventually([&] { return contains(read_file(folder / "access.out"), "/last"); }));
  for (const char* log : {"access.out", front == Front::nginx ? "nginx.out" : "apache.out"})
    CHECK_THAT(read_file(folder / log), !Has("s3cret"));
}

TEST_CASE_METHOD(LiveProject, "as CGI, the query string cannot become an option", "[servers]") {
  add_version();
  submit(1);
  write_file(folder() / "request.xml", new_computer().request());
  const Descriptor input(open((folder() / "request.xml").c_str(), O_RDONLY));

  const Run cgi =
      run({.arguments = {sibling_program("allot-sched"), "--help"},
           .environment = {{"BOINC_PROJECT_DIR", folder()}, {"GATEWAY_INTERFACE", "CGI/1.1"}},
           .input = input.get()});

  CHECK(cgi.status == 0);
  CHECK(cgi.output.starts_with("Content-Type: text/xml\r\n"));
  CHECK(fleet::Reply(cgi.output).tasks().size() == 1);
}

TEST_CASE_METHOD(LiveProject, "SIGTERM lets a request in flight finish", "[servers]") {
  add_version();
  submit(2);
  fleet::Computer computer = new_computer();
  call(computer);
  FastCgiServer server(*this);
  const Descriptor idle = stack::connect_to(server.listener.port);

  execute("LOCK TABLES host WRITE");
  const fleet::FastCgiCall blocked(server.listener.port, computer.request());
  REQUIRE(eventually([&] {
    return query(
               "SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE 'Waiting for "
               "table%'") > 0;
  }));
  kill(server.process.id(), SIGTERM);
  std::this_thread::sleep_for(std::chrono::seconds(1));  // Time enough to die, if it were going to.
  execute("UNLOCK TABLES");

  CHECK(fleet::Reply(blocked.response()).tasks().size() == 1);
  CHECK(server.process.wait() == 0);
}

TEST_CASE_METHOD(LiveProject, "a large reply that nobody reads holds up no other", "[servers]") {
  add_version();
  submit(301);
  configure("<max_wus_to_send>300</max_wus_to_send><daily_result_quota>0</daily_result_quota>");
  execute(
      "UPDATE result SET xml_doc_in = CONCAT('<padding>', REPEAT('.', 50000), '</padding>', "
      "xml_doc_in)");
  fleet::Computer large = new_computer();
  large.cpus = 300;
  large.instances = 300;
  const FastCgiServer server(*this);

  const fleet::FastCgiCall unread(server.listener.port, large.request());
  REQUIRE(eventually(
      [&] { return query("SELECT COUNT(*) FROM result WHERE server_state = 4") == 300; }));

  const fleet::FastCgiCall small(server.listener.port, new_computer().request());
  CHECK(fleet::Reply(small.response()).tasks().size() == 1);
  const fleet::Reply reply(unread.response());
  CHECK(reply.text().size() > 10'000'000);
  CHECK(reply.tasks().size() == 300);
}

// Fetches and reports until the project has nothing more for it.
std::vector<std::string> work_until_dry(fleet::Computer computer, const std::array<int, 2>& ports) {
  std::vector<std::string> received;
  for (std::size_t turn = 0, empty = 0; empty < 3; ++turn) {
    const fleet::Reply reply(fleet::FastCgiCall(ports.at(turn % 2), computer.request()).response());
    if (reply["project_is_down"]) throw std::runtime_error(reply.text());
    computer.accept(reply);
    received.insert(received.end(), computer.tasks.begin(), computer.tasks.end());
    empty = computer.tasks.empty() ? empty + 1 : 0;
    computer.finish_all();
  }
  return received;
}

TEST_CASE_METHOD(LiveProject, "two servers and 16 hosts never send a result twice", "[servers]") {
  add_version();
  submit(1000, "job", 2);
  configure("<one_result_per_user_per_wu/>");
  const FastCgiServer first(*this);
  const FastCgiServer second(*this);
  std::vector<std::future<std::vector<std::string>>> hosts;
  fleet::Computer computer;
  for (int i = 0; i < 16; ++i) {
    if (i % 2 == 0) computer = new_computer();
    computer.name = fmt::format("host{}", i);
    computer.seconds = 1 + (1000 * (i % 5));
    std::array ports{first.listener.port, second.listener.port};
    if (i % 2 == 0) std::swap(ports[0], ports[1]);
    hosts.push_back(std::async(std::launch::async, work_until_dry, computer, ports));
  }

  std::multiset<std::string> all;
  for (auto& host : hosts) {
    for (const std::string& task : host.get()) all.insert(task);
  }
  CHECK(std::ranges::adjacent_find(all) == all.end());
  CHECK(all.size() >= 1990);  // The last copies may be left for a user who has given up.
  CHECK(query<std::size_t>("SELECT COUNT(*) FROM result WHERE outcome = 1") == all.size());
  CHECK(query<std::size_t>(
            "SELECT COUNT(DISTINCT workunitid, userid) FROM result WHERE outcome = 1") ==
        all.size());

  // Both servers write one log, and no request's lines are broken into by another's.
  const std::string text = log();
  bool inside = false;
  for (const std::string_view line : split(text, "\n")) {
    if (contains(line, "] Request: ")) REQUIRE_FALSE(std::exchange(inside, true));
    if (contains(line, "] Sending reply")) REQUIRE(std::exchange(inside, false));
  }
}

}  // namespace
}  // namespace allot::test
