// The end of a batch, through the database and the scheduler.
#include "base/clock.h"
#include "daemons/periodic_tasks.h"
#include "db/reports/counters.h"
#include "support/catch.h"
#include "support/researcher.h"

namespace allot::test {
namespace {

struct TwoHosts : Researcher {
  TwoHosts() {
    configure("<allot_finish_batches/>");
    fetch(first);
    fetch(second);
  }

  void look() {
    execute("DELETE FROM allot_state WHERE name LIKE 'due:%'");
    execute("UPDATE allot_outlook SET next_look = 0");
    story += run_work(daemons::periodic_work, current_time());
  }

  // The first host takes the one job, and is not heard of for a day.
  void strand_a_job(const std::string& options = "") {
    types("submit app --batch b " + options);
    REQUIRE(fetch(first) == 1);
    look();
    REQUIRE(query("SELECT COUNT(*) FROM result") == 1);
    execute(fmt::format("UPDATE host SET rpc_time = rpc_time - 86000 WHERE id = {}",
                        first.computer.id));
    look();
    look();
    REQUIRE(query("SELECT COUNT(*) FROM result") == 2);
  }

  Volunteer first = new_volunteer(true);
  Volunteer second = new_volunteer(true);
};

TEST_CASE_METHOD(TwoHosts, "a silent host's job is finished by another, and both keep their credit",
                 "[backups]") {
  types("app set app --adaptive-replication");
  strand_a_job();
  CHECK_THAT(story, Has("gets a backup copy (host_silent)"));
  CHECK(db::total_counters(database())[{db::Metric::backups, "host_silent"}] == 1);
  CHECK(json("explain --batch b")["groups"][0]["reason"] == "backup_queued");
  CHECK(query<std::string>("SELECT CONCAT_WS(' ', target_nresults, max_error_results, "
                           "max_total_results) FROM workunit") == "1 4 9");

  Volunteer returned = first;
  CHECK(fetch(returned) == 0);
  first.computer = returned.computer;
  REQUIRE(work(second) == 1);
  CHECK(json("status b")["done"] == 1);
  CHECK(call(first.computer).all("result_abort_if_not_started").size() == 1);

  deliver(first, "right");
  settle();
  CHECK(query("SELECT COUNT(*) FROM result WHERE granted_credit > 0") == 2);
  CHECK(query("SELECT MAX(consecutive_valid) FROM host_app_version") == 0);
}

TEST_CASE_METHOD(TwoHosts, "a backup copy that no host would take is no finding", "[backups]") {
  strand_a_job();
  execute("UPDATE workunit SET rsc_memory_bound = 1e15");
  CHECK_THAT(allot("check").output, !Has("cannot go out"));

  execute("UPDATE workunit SET target_nresults = 2");
  CHECK_THAT(allot("check").output, Has("cannot go out"));
}

TEST_CASE_METHOD(TwoHosts, "a backup may go to another host of a trusted account", "[backups]") {
  strand_a_job();
  Volunteer sibling = second_host_of(first);
  CHECK(work(sibling) == 1);
  CHECK(query("SELECT COUNT(DISTINCT userid) FROM result") == 1);
  CHECK(query("SELECT COUNT(DISTINCT hostid) FROM result") == 2);
  CHECK(json("status b")["done"] == 1);
}

TEST_CASE_METHOD(TwoHosts, "backups that keep failing come to an end", "[backups]") {
  strand_a_job();
  for (int round = 0; round < 5; ++round) {
    execute("UPDATE result SET server_state = 5, outcome = 3 WHERE server_state = 2");
    look();
  }
  CHECK(query("SELECT COUNT(*) FROM result") == 1 + 3);
}

TEST_CASE_METHOD(TwoHosts, "a long job among short ones makes no host too slow", "[backups]") {
  types("submit app --batch b --name short --runtime 100s");
  REQUIRE(fetch(first) == 1);
  deliver(first, "right");
  types("submit app --batch b --name long --runtime 10h");
  CHECK(fetch(second) == 1);
}

TEST_CASE_METHOD(TwoHosts, "a backup that is no longer needed is never sent", "[backups]") {
  strand_a_job();
  deliver(first, "right");
  settle();
  CHECK(fetch(second) == 0);
  CHECK(fates() == "11 50");
}

TEST_CASE_METHOD(TwoHosts, "beside the stock transitioner, backups need their option",
                 "[backups]") {
  configure("<allot_life_cycle>0</allot_life_cycle>");
  strand_a_job("--quorum 1");
  CHECK(fetch(second) == 1);

  const auto is_on_with = [](const std::string& options) {
    const LiveProject project;
    project.configure(options);
    const Settings settings = config::load_project(project.folder()).options.scheduling;
    CHECK(settings.send_aborts == settings.finish_batches);
    return settings.finish_batches;
  };
  CHECK(is_on_with("<allot_life_cycle/>"));
  CHECK_FALSE(is_on_with(""));
}

TEST_CASE_METHOD(TwoHosts, "the first host to call does not hoard a batch, or the one behind it",
                 "[backups]") {
  types("submit app --batch b --count 200 --runtime 10m");
  types("submit app --batch later --count 2000 --runtime 10m --memory 2G");

  // Its 64 CPUs, and a quarter of its half of the batch.
  CHECK(fetch(first) == 64 + 25);
  CHECK(first.reply["next_rpc_delay"].number() == 60);
  CHECK(fetch(first) == 0);
  CHECK_THAT(first.reply.messages(), Has("so that others can start the rest of a batch sooner"));
  CHECK(fetch(second) == 64 + 25);

  types("cancel b later");
  look();
  CHECK_FALSE(call(first.computer)["next_rpc_delay"]);
}

TEST_CASE_METHOD(TwoHosts, "a slow host gets a batch's last jobs only when no other takes them",
                 "[backups]") {
  types("submit app --batch b --name early --runtime 100s");
  REQUIRE(fetch(first) == 1);
  deliver(first, "right");
  types("submit app --batch b --name last --runtime 100s");
  second.computer.speed = 1e8;
  CHECK(fetch(second) == 0);
  CHECK_THAT(second.reply.messages(), Has("has the last jobs of a batch"));

  execute("UPDATE workunit SET create_time = create_time - 2000");
  execute("UPDATE result SET sent_time = sent_time - 2000 WHERE sent_time > 0");
  look();
  CHECK(fetch(second) == 1);
}

TEST_CASE_METHOD(Researcher, "short jobs are soon sent in numbers to a client without benchmarks",
                 "[backups]") {
  configure("<allot_finish_batches/>");
  types("submit app --batch b --count 200");
  Volunteer host = new_volunteer(true);
  host.computer.extra_xml =
      "<working_global_preferences><global_preferences><work_buf_min_days>0</work_buf_min_days>"
      "<work_buf_additional_days>0</work_buf_additional_days></global_preferences></"
      "working_global_preferences>";
  for (int round = 0; round < 4; ++round) {
    host.computer.seconds = 1;
    host.reply = call(host.computer);
    host.computer.seconds = 0;
    deliver(host, "right");
    settle();
  }
  host.computer.seconds = 720;
  // Each took 100 seconds, and not the hour of its estimate.
  CHECK(call(host.computer).tasks().size() == 8);
}

}  // namespace
}  // namespace allot::test
