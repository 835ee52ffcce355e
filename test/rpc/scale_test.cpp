// What a request costs the database, in statements and rows, which no clock can blur.
#include <deque>
#include <future>
#include <latch>
#include <set>

#include "db/allot/holdings.h"
#include "support/posted.h"
#include "support/servers/serving.h"

namespace allot::test {
namespace {

struct Counting : Serving {
  Counting() {
    add_version();
    configure("<max_wus_to_send>0</max_wus_to_send><daily_result_quota>0</daily_result_quota>");
  }

  double counter(const std::string& pattern) {
    double sum = 0;
    database().each(db::Sql("SHOW GLOBAL STATUS LIKE {}", pattern), [&](db::Row& row) {
      std::ignore = row.get<std::string>();
      sum += row.get<double>();
    });
    return sum;
  }

  // By how much the counters rise while the computer reports what it has and asks for more.
  double cost(const std::string& counters, int tasks = 1) {
    computer.finish_all(0, 1000);
    computer.instances = tasks;
    computer.cpus = tasks;
    const double before = counter(counters);
    std::ignore = call(computer);
    return counter(counters) - before;
  }

  // New jobs are filed by the first request, and a CGI process does the duties that are due.
  double settled_cost(const std::string& counters, int tasks = 1) {
    return std::min({cost(counters, tasks), cost(counters, tasks), cost(counters, tasks),
                     cost(counters, tasks)});
  }
};

TEST_CASE_METHOD(Counting, "a request reads no more rows in a large project", "[scale]") {
  submit(500);
  const double small = settled_cost("Handler_read%");
  REQUIRE(computer.tasks.size() == 1);

  submit(5000, "more");
  SECTION("with a long queue") {}
  SECTION("with a long history") {
    execute("UPDATE result SET server_state = 5, hostid = 1, userid = 1 WHERE id > 500");
  }
  SECTION("with jobs that do not fit") {
    execute("UPDATE workunit SET rsc_memory_bound = 1e12 WHERE id > 500");
  }

  CHECK(settled_cost("Handler_read%") < small + 500);
  CHECK(computer.tasks.size() == 1);
}

TEST_CASE_METHOD(Counting, "a host that no job fits reads no more rows than one that is served",
                 "[scale]") {
  submit(5000);
  execute("UPDATE workunit SET rsc_memory_bound = 1e9");
  const double served = settled_cost("Handler_read%");
  REQUIRE(computer.tasks.size() == 1);

  computer.memory = 1e8;

  CHECK(settled_cost("Handler_read%") < served + 100);
  CHECK(computer.tasks.empty());
}

TEST_CASE_METHOD(Counting, "statements do not grow with the tasks of a request", "[scale]") {
  submit(1000);
  const double for_one = settled_cost("Questions");

  CHECK(settled_cost("Questions", 60) < for_one + 20);
  CHECK(computer.tasks.size() == 60);
}

TEST_CASE_METHOD(Serving, "a task that another scheduler sent counts as the host's", "[scale]") {
  add_version();
  submit(5);
  configure("<resend_lost_results>1</resend_lost_results>");
  execute("UPDATE result SET priority = id");
  REQUIRE(call(computer).tasks() == Names{"job_5_0"});
  REQUIRE(call(computer).tasks() == Names{"job_4_0"});

  // Its reply never arrived.
  execute(
      "UPDATE result SET server_state = 4, hostid = 1, userid = 1, app_version_id = 1,"
      " sent_time = UNIX_TIMESTAMP(), report_deadline = UNIX_TIMESTAMP() + 600000 WHERE id = 1");
  execute("UPDATE host SET rpc_seqno = rpc_seqno + 1");
  ++computer.sequence;

  CHECK(call(computer).tasks() == Names{"job_1_0"});
}

TEST_CASE_METHOD(Serving, "the tasks that a merge gives a host count as its own", "[scale]") {
  add_version();
  submit(5);
  configure("<resend_lost_results>1</resend_lost_results>");
  fleet::Computer reinstalled = computer;
  reinstalled.name = "reinstalled";
  REQUIRE(call(computer).tasks() == Names{"job_1_0"});
  REQUIRE(call(reinstalled).tasks() == Names{"job_2_0"});

  execute("UPDATE result SET hostid = 2 WHERE hostid = 1");
  execute("UPDATE host SET userid = 0, rpc_seqno = 2 WHERE id = 1");
  // Two may go to finishing a pass that was under way.
  for (int i = 0; i < 3; ++i) db::sweep_holdings(database());

  CHECK(call(reinstalled).tasks() == Names{"job_1_0"});
}

TEST_CASE_METHOD(LiveProject, "an edit applies to all the requests that arrive together after it",
                 "[scale]") {
  keep_scheduler();
  const std::string request = fleet::Computer{.key = std::string(32, 'f')}.request();
  for (int round = 0; round < 100; ++round) {
    const bool stopped = round % 2 == 0;
    if (stopped) write_file(folder() / "stop_sched", "");
    if (!stopped) fs::remove(folder() / "stop_sched");
    std::latch start(2);
    const auto ask = [&] {
      start.arrive_and_wait();
      return static_cast<bool>(post(request)["project_is_down"]);
    };
    auto first = std::async(std::launch::async, ask);
    const bool second = ask();
    REQUIRE(first.get() == stopped);
    REQUIRE(second == stopped);
  }
}

TEST_CASE_METHOD(LiveProject, "past 1,024 waiting requests, hosts are told to come back",
                 "[scale]") {
  add_version();
  submit(2);
  fleet::Computer computer = new_computer();
  call(computer);
  computer.finish_all();
  const std::string report = computer.request();
  const fleet::Computer stranger{.key = std::string(32, 'f')};
  configure("<allot_db_timeout>120</allot_db_timeout>");
  std::deque<Posted> posted;
  server::Instance scheduler(folder(), rpc::Lifetime::many_requests);

  execute("LOCK TABLES host WRITE");
  posted.emplace_back(scheduler, report);
  while (posted.size() < 1024) posted.emplace_back(scheduler, stranger.request());
  std::set<double> delays;
  for (int i = 0; i < 50; ++i) {
    const fleet::Reply refusal(posted.emplace_back(scheduler, report).reply.get());
    CHECK_THAT(refusal.messages(), Has("busy"));
    CHECK(refusal.acknowledged().empty());
    delays.insert(refusal["request_delay"].number().value_or(0));
  }
  execute("UNLOCK TABLES");

  CHECK(*delays.begin() >= 60);
  CHECK(*delays.rbegin() <= 900);
  CHECK(delays.size() > 25);
  CHECK(fleet::Reply(posted[0].reply.get()).acknowledged() == Names{"job_1_0"});
  for (std::size_t i = 1; i < 1024; ++i)
    REQUIRE_THAT(fleet::Reply(posted[i].reply.get()).messages(), !Has("busy"));
  CHECK_THAT(fleet::Reply(reply_from(scheduler, stranger.request())).messages(), !Has("busy"));
  CHECK(eventually([&] { return log().find("turned away: too many") != std::string::npos; }));
}

TEST_CASE_METHOD(Counting, "a host that has had a copy of every job does not read them all again",
                 "[scale]") {
  configure("<one_result_per_user_per_wu/>");
  const auto add_jobs_it_has_had = [&](int count, const std::string& name) {
    submit(count, name, 2);
    execute(
        "UPDATE result SET server_state = 5, outcome = 1, hostid = 1, userid = 1 WHERE name LIKE "
        "'%\\_0'");
    execute("DELETE q FROM allot_queue q JOIN result r ON r.id = result_id WHERE server_state = 5");
  };
  add_jobs_it_has_had(300, "first");
  const double small = settled_cost("Handler_read%");
  add_jobs_it_has_had(3000, "more");
  CHECK(settled_cost("Handler_read%") < small + 500);
  REQUIRE(computer.tasks.empty());

  submit(1, "new", 2);
  execute(
      fmt::format("UPDATE result SET priority = {} WHERE name LIKE 'new%'", GENERATE(-1, 0, 1)));
  cost("Questions");
  CHECK(computer.tasks == std::vector<std::string>{"new_1_0"});
}

}  // namespace
}  // namespace allot::test
