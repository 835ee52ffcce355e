// Learning from reports, against a real database and with no validator.
#include "db/allot/runtimes.h"
#include "db/core/schema.h"
#include "support/catch.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

// Jobs are estimated at 1000 seconds.
struct Reporting : LiveProject {
  Reporting() {
    add_version();
    submit(300);
    keep_scheduler();
  }

  // Reports what the computer holds, and asks for more.
  fleet::Reply report(fleet::Computer& host, double elapsed, int exit_status = 0) {
    execute("UPDATE result SET sent_time = sent_time - 1000000 WHERE server_state = 4");
    host.finish_all(exit_status, elapsed);
    return call(host);
  }

  // As the client works it out.
  static double estimate(const fleet::Reply& reply, double dcf = 1) {
    return reply["workunit"]["rsc_fpops_est"].number().value_or(0) /
           reply["app_version"]["flops"].number().value_or(1) * (reply["dont_use_dcf"] ? 1 : dcf);
  }

  double estimate_after(int results, double elapsed, fleet::Computer& host) {
    fleet::Reply reply = report(host, elapsed);
    for (int i = 0; i < results; ++i) reply = report(host, elapsed);
    return estimate(reply);
  }

  Run allot(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), sibling_program("allot"));
    return run({.arguments = arguments, .directory = folder()});
  }

  fleet::Computer computer = new_computer();
};

TEST_CASE_METHOD(Reporting, "estimates ten times too low are right by the fourth task",
                 "[learning]") {
  computer.client = GENERATE(std::array{7, 20, 5}, std::array{6, 12, 34});
  fleet::Reply reply = call(computer);
  CHECK(estimate(reply) == Approx(1000));
  for (int task = 2; task <= 4; ++task) {
    // The client's DCF moves to what the last task showed, unless it was turned off.
    if (!reply["dont_use_dcf"]) computer.dcf = 10'000 / estimate(reply);
    reply = report(computer, 10'000);
  }
  CHECK(estimate(reply, computer.dcf) == Approx(10'000).epsilon(0.05));
  CHECK(query("SELECT et_n + pfc_n FROM host_app_version") == 0);
}

TEST_CASE_METHOD(Reporting, "when the admin corrects the estimates, one result shows it",
                 "[learning]") {
  estimate_after(8, 10'000, computer);
  execute("UPDATE workunit SET rsc_fpops_est = 1e13, rsc_fpops_bound = 1e14");

  CHECK(estimate(report(computer, 10'000)) == Approx(10'000));
}

TEST_CASE_METHOD(Reporting, "results are unlearnt when the validator rejects them", "[learning]") {
  estimate_after(3, 2000, computer);
  report(computer, 2000);
  for (int i = 0; i < 3; ++i) report(computer, 9000);
  execute("UPDATE result SET validate_state = 1 WHERE id = 6");
  REQUIRE(estimate(call(computer)) == Approx(9000));

  execute(std::string("UPDATE result SET ") +
          GENERATE("validate_state = 2", "outcome = 6", "validate_state = 1, runtime_outlier = 1") +
          " WHERE elapsed_time = 9000");
  CHECK(estimate(call(computer)) == Approx(2000));
}

TEST_CASE_METHOD(Reporting, "like hosts share what they learn, with one vote an account",
                 "[learning]") {
  for (int i = 0; i < 5; ++i) {
    fleet::Computer liar = computer;
    liar.name = fmt::format("liar{}", i);
    estimate_after(1, 1, liar);
  }
  for (int i = 0; i < 2; ++i) {
    fleet::Computer honest = new_computer();
    estimate_after(1, 3000, honest);
  }
  fleet::Computer alike = new_computer();
  fleet::Computer unlike = new_computer();
  unlike.model = "Another CPU";

  CHECK(estimate(call(alike)) == Approx(3000));
  CHECK(estimate(call(unlike)) == Approx(1000));
}

TEST_CASE_METHOD(Reporting, "a version 100 times faster than projected is found", "[learning]") {
  write_file(folder() / "plan_class_spec.xml",
             "<plan_classes>" +
                 plan_class("modest", "<projected_flops_scale>0.1</projected_flops_scale>") +
                 "</plan_classes>");
  add_version("modest");
  std::vector<std::string> classes;
  for (double elapsed = 0; classes.size() < 8;) {
    classes.push_back(report(computer, elapsed)["result"]["plan_class"].text());
    elapsed = classes.back() == "modest" ? 100 : 1000;
  }
  CHECK(classes.front().empty());
  CHECK(std::ranges::count(classes, "modest") == 7);
}

TEST_CASE_METHOD(Reporting, "a host that asks again and again holds what fits its deadline",
                 "[learning]") {
  computer.cpus = 1;
  const double elapsed = GENERATE(10'000.0, 100'000.0);
  estimate_after(3, elapsed, computer);
  computer.seconds = 1e5;
  computer.instances = 1;
  const bool lists_them = GENERATE(true, false);
  for (int i = 0; i < 15; ++i) {
    call(computer);
    if (!lists_them) computer.tasks.clear();
  }
  const double held = query("SELECT COUNT(*) FROM result WHERE server_state = 4") * elapsed;
  CHECK(held <= 604'800);
  CHECK(held >= 0.6 * 604'800);
}

TEST_CASE_METHOD(Reporting, "tasks that a host does not list count against its limit",
                 "[learning]") {
  call(computer);
  execute(
      "UPDATE result SET server_state = 4, hostid = 1, userid = 1, app_version_id = 1,"
      " report_deadline = UNIX_TIMESTAMP() + 604800 WHERE id <= 200");
  configure("<max_wus_in_progress>50</max_wus_in_progress>");
  computer.tasks.clear();
  computer.seconds = 1e6;
  CHECK_THAT(call(computer).messages(), Has("limit of 200 tasks in progress"));

  configure("<resend_lost_results/>");
  CHECK(call(computer).tasks().size() == 200);
  CHECK(call(computer).tasks().empty());
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 4") == 200);
}

TEST_CASE_METHOD(Reporting, "a host that returns nothing good is throttled, and recovers",
                 "[learning]") {
  const bool invalid = GENERATE(false, true);
  if (invalid) configure("<allot_learn_run_times>0</allot_learn_run_times>");
  computer.seconds = 8000;
  call(computer);
  for (int i = 0; i < 4; ++i) {
    report(computer, 1000, invalid ? 0 : 1);
    execute("UPDATE result SET validate_state = 2 WHERE server_state = 5");
  }
  CHECK(computer.tasks.size() == 1);

  report(computer, 1000);
  execute("UPDATE result SET validate_state = 1 WHERE outcome = 1 AND validate_state = 0");
  CHECK(report(computer, 1000).tasks().size() == 8);
}

TEST_CASE_METHOD(Reporting, "what was learnt can be forgotten", "[learning]") {
  REQUIRE(estimate_after(3, 3000, computer) == Approx(3000));
  SECTION("by a command") {
    execute("UPDATE host_app_version SET et_n = 50, et_avg = 3e-9, pfc_n = 50");
    CHECK(allot({"stats", "reset"}).status != 0);
    CHECK(allot({"stats", "reset", "--host", "2"}).status == 0);
    CHECK(estimate(call(computer)) == Approx(3000));
    CHECK(allot({"stats", "reset", GENERATE("--app=app", "--version=1", "--host=1")}).status == 0);
    CHECK(query("SELECT pfc_n FROM host_app_version") == 50);
  }
  SECTION("by the stock pages, with no validator") {
    execute("UPDATE app SET min_avg_pfc = 0");
    keep_scheduler();
  }
  SECTION("by the stock pages, a second time") {
    execute("UPDATE host_app_version SET et_n = 3");
    call(computer);
    execute("UPDATE host_app_version SET et_n = 0");
  }
  SECTION("with age") { execute("UPDATE allot_runtime SET updated = updated - 31 * 86400"); }
  SECTION("by turning learning off") {
    configure("<allot_learn_run_times>0</allot_learn_run_times>");
  }
  CHECK(estimate(call(computer)) == Approx(1000));
}

TEST_CASE_METHOD(Reporting, "the model's rows go when their host or version does", "[learning]") {
  const auto rows = [&] {
    db::sweep_runtimes(database());
    return query("SELECT (SELECT COUNT(*) FROM allot_runtime) + (SELECT COUNT(*) FROM allot_vote)");
  };
  estimate_after(1, 3000, computer);
  CHECK(rows() == 2);

  execute(GENERATE("DELETE FROM host", "UPDATE host SET userid = 0",
                   "UPDATE allot_runtime SET updated = 1", "DELETE FROM app_version"));
  CHECK(rows() == 0);
}

TEST_CASE_METHOD(Reporting, "a deprecated version gives way to the one before", "[learning]") {
  add_version("", "app", "1.01");
  CHECK_THAT(allot({"version", "deprecate", "app", "9.00"}).output, Has("no such version"));
  const bool by_id = GENERATE(true, false);
  CHECK((by_id ? allot({"version", "deprecate", "2"})
               : allot({"version", "deprecate", "app", "1.01"}))
            .output == "Deprecated app 1.01 (AV#2).\n");

  CHECK(call(computer)["result"]["version_num"].number() == 100);
}

TEST_CASE_METHOD(Reporting, "tables of version 1 are upgraded, and keep their rows", "[learning]") {
  call(computer);
  execute("DROP TABLE allot_runtime, allot_vote");
  db::write_state(database(), "schema_version", 1);
  keep_scheduler();

  CHECK(report(computer, 1000).acknowledged().size() == 1);
  CHECK(db::read_state(database(), "schema_version") > 1);
  CHECK(query("SELECT COUNT(*) FROM allot_queue") == 298);
}

}  // namespace
}  // namespace allot::test
