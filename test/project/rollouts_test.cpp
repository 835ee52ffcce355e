// `allot version`: shares, reviews and recalls, on the stock tables and with our life cycle.
#include "base/clock.h"
#include "base/text.h"
#include "support/catch.h"
#include "support/researcher.h"

namespace allot::test {
namespace {

// Version 2.00 is out, and 2.01 is next.
struct Releasing : Researcher {
  explicit Releasing(int count = 12) {
    for (int i = 0; i < count; ++i) {
      hosts.push_back(known_volunteer());
      hosts.back().computer.os_name = i % 2 == 0 ? "Linux Alpine" : "Linux Debian";
      call(hosts.back().computer);
    }
    configure("<max_wus_in_progress>2</max_wus_in_progress><max_ncpus>2</max_ncpus>");
    drop_overridden_options();
    keep_scheduler();
  }

  // Each takes tasks, and does them. Returns the hosts that had 2.01.
  std::set<std::int64_t> round(const std::function<int(const Volunteer&)>& status_with_new = {}) {
    std::set<std::int64_t> with_new;
    for (Volunteer& host : hosts) {
      work(host, [&](const std::string&) {
        if (host.reply["result"]["version_num"].text() != "201") return 0;
        with_new.insert(host.computer.id);
        return status_with_new ? status_with_new(host) : 0;
      });
    }
    return with_new;
  }

  std::string review() {
    execute("DELETE FROM allot_state WHERE name LIKE 'due:%'");
    // work() moves each task's sending back, to give it time to run.
    execute("UPDATE allot_rollout SET next_look = 0, since = since - 200, began = began - 200");
    execute("UPDATE app_version SET create_time = create_time - 200");
    return run_work(daemons::periodic_work, current_time());
  }

  [[nodiscard]] Json newest() const { return json("version list app")["versions"][0]; }

  std::vector<Volunteer> hosts;
};

TEST_CASE_METHOD(Releasing,
                 "a share keeps to its hosts, and can be set before the version is there",
                 "[rollouts]") {
  types("submit app --count 300 --quorum 1 --runtime 1s --output out");
  CHECK_THAT(types("version rollout app 2.01 --share 25%"), Has("has not been published"));
  CHECK_THAT(types("version list"), Has("app 2.01 has not been published"));
  types("version add app 2.01 run");

  const auto first = round();
  CHECK(first.size() == 3);
  CHECK(round() == first);
  const Json list = json("version list")["versions"];
  CHECK((list[0]["share"] == 25 && list[0]["state"] == "staged" && list[0]["hosts"] == 3));
  CHECK((list[1]["share"] == 75 && list[1]["id"] == list[0]["predecessor"] &&
         list[1]["error_rate"] == 0));
  CHECK_THAT(review(), !Has("[rollout]"));

  types("version rollout app 2.01 --share 50");
  keep_scheduler();
  const auto second = round();
  CHECK((second.size() > 3 && second.size() < 9 && std::ranges::includes(second, first)));
  CHECK(json("version list")["versions"][0]["relative_speed"] == 1);
}

TEST_CASE_METHOD(Releasing, "a sound version reaches every host by itself", "[rollouts]") {
  types("submit app --count 900 --quorum 1 --runtime 1s --output out");
  types("version add app 2.01 run --auto --share 25");
  std::string said;
  for (int i = 0; i < 8 && newest()["share"] != 100; ++i) {
    keep_scheduler();
    round();
    said += review();
  }
  CHECK_THAT(said, Has("[rollout] app 2.01 goes to 50% of the hosts (no_worse)"));
  CHECK(newest()["state"] == "released");
}

TEST_CASE("a bad version is halted with a finding, and fails no job", "[rollouts]") {
  Releasing project(32);
  project.types("submit app --batch b --count 400 --quorum 1 --runtime 1s --output out");
  project.types("version add app 2.01 run --auto --share 50");
  project.keep_scheduler();
  project.round([](const auto& host) { return host.computer.os_name == "Linux Alpine" ? 139 : 0; });
  CHECK_THAT(project.review(), Has("[rollout] app 2.01 is halted at 50% of the hosts (worse)"));
  CHECK_THAT(project.allot("check").output,
             Has("the roll-out of app 2.01 is halted") &&
                 Has(R"(cluster on the operating system "Linux Alpine")") && Has("--recall"));
  project.keep_scheduler();
  CHECK(project.round().empty());
  CHECK_THAT(project.types("explain --host 1"), Has("is held back"));
  CHECK(project.json("status b")["failed"] == 0);

  project.types("version deprecate app 2.01");
  CHECK_THAT(project.allot("check").output, !Has("roll-out"));
  CHECK_THAT(project.types("version restore app 2.01"), Has("still halted"));
  project.types("version rollout app 2.01 --auto");
  CHECK((project.newest()["state"] == "growing" && project.newest()["share"] == 50));
}

TEST_CASE_METHOD(Researcher, "a job does not fail for what a version on trial does to it",
                 "[rollouts]") {
  execute(fmt::format("UPDATE app SET homogeneous_app_version = {}", GENERATE(0, 1)));
  types("submit app --batch b --runtime 1s --output out");
  types("version add app 2.01 run --share 99.99");
  Volunteer host = new_volunteer(true);
  work(host, 1);
  work(host, 1);
  REQUIRE(query("SELECT COUNT(*) FROM result WHERE outcome = 3 AND app_version_id = 3") == 2);
  types("version rollout app 2.01 --share 0");
  Volunteer other = new_volunteer(true);
  work(other);
  CHECK(other.reply["result"]["version_num"].text() == "200");
  CHECK(json("status b")["done"] == 1);
}

TEST_CASE_METHOD(Researcher, "a recall aborts tasks, and counts against neither jobs nor hosts",
                 "[rollouts]") {
  configure("<send_result_abort>0</send_result_abort>");
  execute(fmt::format("UPDATE app SET homogeneous_app_version = {}", GENERATE(0, 1)));
  types("submit app --batch b --count 3 --runtime 1s --output out");
  execute("UPDATE workunit SET max_total_results = 1, max_error_results = 0");
  types("version add app 2.01 run");
  Volunteer host = new_volunteer(true);
  REQUIRE(fetch(host) == 3);

  CHECK(json("version deprecate app 2.01 --recall")["tasks_taken_back"] == 3);
  host.computer.seconds = 0;
  CHECK(call(host.computer).all("result_abort").size() == 3);
  host.computer.finish_all(exit_status::aborted_by_project);
  CHECK(call(host.computer).acknowledged().size() == 3);
  settle();
  CHECK(work(host) == 3);
  CHECK(host.reply["result"]["version_num"].text() == "200");
  CHECK(json("status b")["done"] == 3);
  CHECK(json("hosts")["hosts"][0]["errors"] == 0);
  CHECK(query("SELECT MIN(max_jobs_per_day) FROM host_app_version") >= 500);

  types("version restore app 2.01");
  types("submit app --batch c --runtime 1s");
  fetch(host);
  CHECK(host.reply["result"]["version_num"].text() == "201");
  CHECK_THAT(run_work(daemons::periodic_work, later(current_time(), Seconds{11})),
             !Has("recalled"));
}

TEST_CASE_METHOD(Researcher, "slips in a roll-out are refused, or found", "[rollouts]") {
  for (const auto& [words, answer] :
       std::map<std::string, std::string>{{"version rollout app 2", "give --share"},
                                          {"version rollout app 2 --share 150", "not a percentage"},
                                          {"version rollout app 2 --share 0,5", "not a percentage"},
                                          {"version rollout ap 2 --share 5", "no app named"},
                                          {"version restore app 7", "no such version"}}) {
    CHECK_THAT(allot(words).output, Has(answer));
  }
  types("app add other");
  CHECK_THAT(allot("version add other 1 run --share 5").output, Has("no other version in use"));
  CHECK(json("version list other")["versions"].empty());

  types("version add app 2.01 run --share 5");
  types("version deprecate app 1");
  types("version deprecate app 2");
  CHECK_THAT(allot("check").output, Has("allot version restore app 2.00"));
}

TEST_CASE_METHOD(Researcher, "a deep queue does not hide a host's results", "[rollouts]") {
  configure("<allot_limit_risk>0</allot_limit_risk><allot_finish_batches>0</allot_finish_batches>");
  Volunteer host = new_volunteer(true);
  types("submit app --count 5 --runtime 1s --output out");
  work(host);
  types("submit app --count 150 --runtime 1s --output out");
  REQUIRE(fetch(host) == 150);
  CHECK(json("version list")["versions"][0]["finished"] == 5);
}

}  // namespace
}  // namespace allot::test
