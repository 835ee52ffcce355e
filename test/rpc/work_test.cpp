// Sending work, against a real database.
#include <future>

#include "base/clock.h"
#include "db/allot/queue.h"
#include "project/apps/apps.h"
#include "support/cards.h"
#include "support/servers/serving.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(Serving, "a send leaves the rows as the stock daemons expect", "[work]") {
  add_version("mt");
  submit(3);
  configure("<grace_period_hours>1</grace_period_hours>");
  execute("UPDATE workunit SET transition_time = IF(id = 1, 2147483647, 5)");
  computer.seconds = 1500;

  const fleet::Reply reply = call(computer);

  REQUIRE(reply.tasks() == Names{"job_1_0", "job_2_0"});
  const double deadline = reply["result"]["report_deadline"].number().value_or(0);
  CHECK(query("SELECT sent_time + 604800 FROM result WHERE id = 1") == deadline);
  CHECK(query("SELECT report_deadline FROM result WHERE id = 1") == deadline + 3600);
  CHECK(query("SELECT transition_time FROM workunit WHERE id = 1") == deadline + 3600);
  CHECK(query("SELECT transition_time FROM workunit WHERE id = 2") == 5);
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 4 AND hostid = 1 AND userid = 1"
              " AND app_version_id = 1 AND flops_estimate = 4e9") == 2);
  CHECK(query("SELECT n_jobs_today FROM host_app_version") == 2);
}

TEST_CASE_METHOD(Serving, "a retried request gets the same tasks, not more", "[work]") {
  add_version();
  add_version("sse3");
  submit(20);
  computer.seconds = 2500;
  SECTION("a first contact") { configure("<resend_lost_results/>"); }
  SECTION("a later one, known by its counter") {
    call(computer);
    call(computer);
  }
  SECTION("a later one, known by its repeated report") {
    call(computer);
    computer.finish_all(0, 1000);  // As estimated, so that both versions still need three tasks.
  }
  const fleet::Reply lost = post(computer.request());
  const double in_progress = query("SELECT COUNT(*) FROM result WHERE server_state = 4");
  const double today = query("SELECT SUM(n_jobs_today) FROM host_app_version");
  configure("<min_sendwork_interval>60</min_sendwork_interval>");

  const fleet::Reply again = post(computer.request());

  CHECK(lost.tasks().size() == 3);
  CHECK(again.tasks() == lost.tasks());
  CHECK(again.each("result", "plan_class") == lost.each("result", "plan_class"));
  CHECK(again.each("result", "report_deadline") == lost.each("result", "report_deadline"));
  CHECK(again.acknowledged() == lost.acknowledged());
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 4") == in_progress);
  CHECK(query("SELECT SUM(n_jobs_today) FROM host_app_version") == today);
}

TEST_CASE_METHOD(Serving, "the daily quota comes back the next day", "[work]") {
  add_version();
  submit(20);
  configure("<daily_result_quota>2</daily_result_quota>");
  computer.cpus = 2;
  computer.seconds = 1e4;
  CHECK(call(computer).tasks().size() == 4);
  CHECK_THAT(call(computer).messages(), Has("daily quota of 4"));

  execute("UPDATE host SET rpc_time = rpc_time - 86400");
  CHECK(call(computer).tasks().size() == 4);
}

TEST_CASE_METHOD(Serving, "a request that comes too soon is told so", "[work]") {
  add_version();
  submit(2);
  configure("<min_sendwork_interval>200</min_sendwork_interval>");
  CHECK(call(computer).tasks().size() == 1);

  const fleet::Reply reply = call(computer);
  CHECK_THAT(reply.messages(), Has("too recent"));
  CHECK(reply["request_delay"].number() == 202);
}

TEST_CASE_METHOD(Serving, "one copy for each user, or for each host", "[work]") {
  const bool per_user = GENERATE(true, false);
  configure(per_user ? "<one_result_per_user_per_wu/>" : "<one_result_per_host_per_wu/>");
  add_version();
  submit(3, "job", 2);
  computer.seconds = 1e4;
  fleet::Computer second = computer;
  second.name = "second";

  CHECK(call(computer).tasks() == Names{"job_1_0", "job_2_0", "job_3_0"});
  CHECK_THAT(call(computer).messages(), Has("copies of jobs that you already had"));
  CHECK(call(second).tasks().size() == (per_user ? 0 : 3));
}

TEST_CASE_METHOD(Serving, "a job that fits is found behind thousands that do not", "[work]") {
  add_version();
  project::add_app(database(), {.name = "other"});
  configure("<one_result_per_user_per_wu/>");
  submit(5000, "unfit");
  SECTION("of another app") { execute("UPDATE workunit SET appid = 2"); }
  SECTION("that need slightly more memory") {
    execute("UPDATE workunit SET rsc_memory_bound = 14.5e9");
  }
  SECTION("that are outside the range of the only plan class") {
    write_file(
        folder() / "plan_class_spec.xml",
        "<plan_classes>" + plan_class("late", "<min_wu_id>5001</min_wu_id>") + "</plan_classes>");
    execute("UPDATE app_version SET plan_class = 'late'");
  }
  SECTION("that are cancelled") { execute("UPDATE workunit SET error_mask = 16"); }
  SECTION("of which the user has had a copy") {
    execute(
        "INSERT INTO result (workunitid, name, server_state, userid, hostid)"
        " SELECT id, CONCAT(name, '_9'), 5, 1, 99 FROM workunit");
  }
  submit(1, "fit");
  execute("UPDATE workunit SET rsc_memory_bound = 14e9 WHERE rsc_memory_bound < 14e9");

  CHECK(call(computer).tasks() == Names{"fit_1_0"});
}

TEST_CASE_METHOD(Serving, "a host that just misses every job's needs does not search them all",
                 "[work]") {
  add_version();
  submit(5000);
  execute("UPDATE workunit SET rsc_memory_bound = 14.5e9");
  call(computer);
  const auto rows_read = [&] {
    double count = 0;
    database().each(db::Sql("SHOW GLOBAL STATUS LIKE 'Handler_read_key'"), [&](db::Row& row) {
      std::string name;
      row.read(name, count);
    });
    return count;
  };
  const double before = rows_read();

  CHECK_THAT(call(computer).messages(), Has("of memory"));
  CHECK(rows_read() - before < 5000);  // A search reads two for each job.
}

TEST_CASE_METHOD(Serving, "a large request is filled in order of priority", "[work]") {
  configure("<allot_new_account_tasks>0</allot_new_account_tasks>");
  add_version();
  submit(3000, "low");
  submit(2500, "high");
  execute("UPDATE result SET priority = 1 WHERE name LIKE 'high%'");
  execute("UPDATE workunit SET rsc_fpops_est = IF(name LIKE 'high%', 1e9, 1e10)");
  configure(
      "<max_wus_to_send>0</max_wus_to_send><daily_result_quota>0</daily_result_quota>"
      "<allot_limit_risk>0</allot_limit_risk>");
  computer.seconds = 2500 + 25;

  const Names tasks = call(computer).tasks();

  REQUIRE(tasks.size() == 2503);
  CHECK(tasks[2499] == "high_2500_0");
  CHECK(tasks.back() == "low_3_0");
}

TEST_CASE_METHOD(Serving, "the rows decide, not what was seen of them earlier", "[work]") {
  add_version();
  submit(5);
  call(computer);
  execute("UPDATE result SET server_state = 4, hostid = 99 WHERE id = 2");
  execute("UPDATE workunit SET error_mask = 16 WHERE id = 3");
  execute("UPDATE workunit SET rsc_memory_bound = 1e12 WHERE id = 4");
  CHECK(call(computer).tasks() == Names{"job_5_0"});

  submit(1, "new");
  CHECK(call(computer).tasks() == Names{"new_1_0"});
}

TEST_CASE_METHOD(LiveProject, "the queue is reconciled with what other programs did", "[work]") {
  submit(4);
  db::index_new_jobs(database(), db::newest_result(database()));
  execute("UPDATE result SET server_state = 5 WHERE id IN (1, 3)");
  execute("UPDATE result SET priority = -7 WHERE id = 2");
  execute("DELETE FROM allot_queue WHERE result_id = 4");

  db::reconcile_queue(database());

  CHECK(query<std::string>("SELECT GROUP_CONCAT(result_id ORDER BY place) FROM allot_queue") ==
        "4,2");
}

TEST_CASE_METHOD(Serving, "the first copy of a homogeneous job decides the version of the rest",
                 "[work]") {
  add_version();
  const VersionId threaded = add_version("mt");
  submit(1, "job", 3);
  execute("UPDATE app SET homogeneous_app_version = 1");
  CHECK(call(computer)["result"]["plan_class"].text() == "mt");
  CHECK(query<VersionId>("SELECT app_version_id FROM workunit") == threaded);

  fleet::Computer small = new_computer();
  small.cpus = 1;
  CHECK(call(small).tasks().empty());
  fleet::Computer large = new_computer();
  CHECK(call(large)["result"]["plan_class"].text() == "mt");
}

TEST_CASE_METHOD(LiveProject, "one bad request does not fail those it is grouped with", "[work]") {
  add_version();
  submit(100);
  keep_scheduler();
  execute(
      "CREATE TRIGGER refuse BEFORE UPDATE ON host FOR EACH ROW"
      " IF NEW.p_ncpus = 13 THEN DO SLEEP(0.05); SIGNAL SQLSTATE '45000'; END IF");
  std::vector<std::future<fleet::Reply>> replies;
  for (int i = 0; i < 12; ++i) {
    fleet::Computer computer = new_computer();
    computer.cpus = i % 4 == 0 ? 13 : 4;
    replies.push_back(
        std::async(std::launch::async, [this, body = computer.request()] { return post(body); }));
  }
  for (std::size_t i = 0; i < replies.size(); ++i) {
    CHECK(replies[i].get().tasks().size() == (i % 4 == 0 ? 0 : 1));
  }
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 4") == 9);
}

TEST_CASE_METHOD(Serving, "a 6.9 anonymous host with three GTX 285 gets only what it asks for",
                 "[work]") {
  submit(30);
  Card cards{.count = 3, .seconds = 0, .peak = "", .megabytes = 1024, .opencl = ""};
  cards.own_xml = "<major>1</major><minor>3</minor><cudaVersion>2030</cudaVersion>";
  computer.client = {6, 9, 0};
  computer.platforms = {"anonymous"};
  computer.versions_xml = declared("app", 603, 1e9) + declared("app", 608, 1e10, "CUDA", 0.05);
  computer.gpus_xml = cards.xml();
  computer.instances = 4;
  const Names first = call(computer).tasks();
  computer.finish_all(0, 0);
  const std::vector<fleet::FinishedTask> reports = computer.finished;

  const fleet::Reply reply = call(computer);
  CHECK(first.size() == 4);
  CHECK(reply.acknowledged() == first);
  CHECK(reply.each("result", "version_num") == Names(4, "603"));
  CHECK_FALSE(reply["app_version"]);

  execute("UPDATE result SET cpu_time = 77 WHERE server_state = 5");
  computer.finished = reports;
  computer.seconds = computer.instances = 0;
  CHECK(call(computer).acknowledged() == first);
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 5 AND cpu_time = 77") == 4);

  cards.seconds = 1;
  cards.instances = 3;
  computer.gpus_xml = cards.xml();
  CHECK(call(computer).each("result", "version_num") == Names(3, "608"));
  CHECK(query("SELECT COUNT(*) FROM result WHERE app_version_id = -3") == 3);
  CHECK(query("SELECT n_jobs_today FROM host_app_version WHERE app_version_id = 1000003") == 3);
}

TEST_CASE_METHOD(Serving, "an app that an anonymous host lacks is never sent or resent", "[work]") {
  project::add_app(database(), {.name = "other"});
  add_version("", "other");
  submit(3, "b", 1, "other");
  submit(3, "a");
  configure("<resend_lost_results/>");
  REQUIRE(call(computer).tasks() == Names{"b_1_0"});
  computer.tasks.clear();
  computer.platforms = {"anonymous"};
  computer.versions_xml = declared("app", 100, 1e9);
  computer.seconds = 1500;

  CHECK(call(computer).tasks() == Names{"a_1_0", "a_2_0"});
  CHECK(call(computer).tasks() == Names{"a_3_0"});
  const auto now = static_cast<double>(number(current_time()));
  CHECK(query("SELECT report_deadline FROM result WHERE name = 'b_1_0'") < now);
  CHECK(query("SELECT transition_time FROM workunit WHERE name = 'b_1'") <= now);
}

}  // namespace
}  // namespace allot::test
