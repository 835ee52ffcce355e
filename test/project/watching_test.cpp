// `status`, `jobs`, `logs` and `explain --batch`.
#include "base/text.h"
#include "support/catch.h"
#include "support/researcher.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(Researcher, "jobs are listed in their order, each in one state", "[watching]") {
  for (const char* name : {"a", "b", "c é", "d", "e"}) write_file(folder() / "in" / name, "");
  Volunteer host = new_volunteer(true);
  types("submit app --batch b --each in");
  types("cancel b_d");
  execute("UPDATE workunit SET rsc_memory_bound = 1e15 WHERE name = 'b_e'");
  const auto status_of = [](const std::string& task) { return task.starts_with("b_a") ? 0 : 1; };
  work(host, status_of);
  execute("UPDATE workunit SET error_mask = 2 WHERE name = 'b_b'");
  REQUIRE(fetch(host) == 1);

  std::string states;
  for (const Json& job : Json(json("jobs b")["jobs"]))
    states += job.value("input", "") + ':' + job.value("state", "") + ' ';
  CHECK(states == "a:done b:failed c é:running d:cancelled e:waiting ");
  for (const std::string state : {"waiting", "running", "done", "failed", "cancelled"}) {
    CHECK(json("jobs b --state " + state)["jobs"].size() == 1);
    CHECK(json("status b")[state] == 1);
  }
  const Json attempts = json("jobs b --state running")["jobs"][0]["attempts"];
  CHECK(attempts[0]["exit_status"] == 1);
  CHECK(attempts[1]["host"] == host.computer.id);
  CHECK(attempts[1]["version"] == "2.00");
  CHECK(attempts[1].value("deadline", 0) - attempts[1].value("sent", 0) == 7 * 86400);
  CHECK(attempts[1]["received"].is_null());
}

TEST_CASE_METHOD(Researcher, "a long batch is listed whole, page after page", "[watching]") {
  types("submit app --batch b --count 1201");
  const Json jobs = json("jobs b")["jobs"];
  REQUIRE(jobs.size() == 1201);
  CHECK(jobs[500]["name"] == "b_501");
  CHECK(split(types("jobs b"), "\n").size() == 1202);
}

TEST_CASE_METHOD(Researcher, "logs are shown while a job is retried, cut and made harmless",
                 "[watching]") {
  types("submit app --batch b");
  Volunteer host = new_volunteer(true);
  work(host, 1);
  CHECK_THAT(types("logs b"),
             Has("b_0 on host") && Has("Traceback\nValueError: café\n") && Has("b: waiting"));

  execute(fmt::format(
      "UPDATE result SET stderr_out = '<stderr_txt>\n\033[2J&#194;&#155;{}\n</stderr_txt>'"
      " WHERE hostid > 0",
      std::string(64'512, 'x')));
  CHECK_THAT(types("logs b_0"), Has("cut by the client") && Has("?[2J?x") && !Has("\033"));
}

TEST_CASE_METHOD(Researcher, "the time left follows from the latest jobs", "[watching]") {
  const int jobs = GENERATE(400, 10'100);
  types(fmt::format("submit app --batch b --count {}", jobs));
  CHECK(json("status b")["eta_seconds"].is_null());

  // For 1,000 seconds a job has ended every ten.
  execute("UPDATE workunit SET create_time = create_time - 1000");
  execute("UPDATE workunit SET canonical_resultid = 999999, assimilate_state = 2 WHERE id <= 100");
  execute("UPDATE allot_job SET state = 1, ended = UNIX_TIMESTAMP() - 10 * id WHERE id <= 100");
  const Json status = json("status b");
  CHECK(status["done"] == 100);
  CHECK(status.value("eta_seconds", 0.0) == Approx(10 * (jobs - 100)).epsilon(0.1));
}

TEST_CASE_METHOD(Researcher, "explain groups the unfinished jobs by why they wait", "[watching]") {
  types("submit app --batch b --name judged --count 4");
  Volunteer host = new_volunteer(true);
  fetch(host);
  report(host, "right");
  execute("UPDATE workunit SET need_validate = 1");
  types("submit app --batch b --name away --count 3");
  fetch(host);
  execute("UPDATE host SET rpc_time = rpc_time - 3 * 86400");
  types("submit app --batch b --name large --count 2 --memory 1T");
  types("submit app --batch b --name pinned");
  execute("UPDATE workunit SET app_version_num = 100 WHERE name = 'pinned'");
  types("version deprecate app 1");

  std::string groups;
  for (const Json& group : Json(json("explain --batch b")["groups"])) {
    groups += fmt::format("{} {};", group.value("jobs", 0), group.value("reason", ""));
    CHECK_FALSE(group.value("cure", "").empty());
  }
  CHECK(groups == "4 validator;3 running;2 memory;1 withdrawn_version;");
  CHECK_THAT(allot("wait b --timeout 0").output,
             Has("last seen 3.0 days ago") && Has("allot retry b --memory SIZE"));
}

TEST_CASE_METHOD(Researcher, "a stock project's batches are shown, with or without a row",
                 "[watching]") {
  configure("<allot_life_cycle>0</allot_life_cycle>");
  types("submit app --batch named --count 2");
  submit(3);
  execute("UPDATE workunit SET batch = 77 WHERE batch = 0");
  execute("UPDATE result SET batch = 77 WHERE batch = 0");

  const Json batches = json("status")["batches"];
  REQUIRE(batches.size() == 2);
  CHECK(batches[0]["name"] == "77");
  CHECK(batches[1]["jobs"] == 2);
  CHECK(json("jobs 77")["jobs"].size() == 3);
  types("cancel 77");
  CHECK(json("retry 77")["retried"] == 3);
  CHECK(json("status 77")["waiting"] == 3);
}

TEST_CASE_METHOD(Researcher, "a slip in a name gets the nearest one", "[watching]") {
  types("submit app --batch sweep --count 2");
  const auto [typed, hint] = GENERATE(table<std::string, std::string>({
      {"stauts", "did you mean status?"},
      {"version ad", "did you mean add?"},
      {"frobnicate", "there are init, up"},
      {"submit app --tabel x", "did you mean --table?"},
      {"jobs swep", "did you mean sweep?"},
      {"logs sweep", "`allot jobs sweep` lists"},
      {"status sweep_1", "that is a job"},
  }));
  const Run result = allot(typed);
  CHECK(result.status != 0);
  CHECK_THAT(result.output, Has(hint));
}

}  // namespace
}  // namespace allot::test
