// Each case breaks a working project in one way, and one command or page must name the cause.
#include "base/text.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/working_project.h"

namespace allot::test {
namespace {

struct Planted : WorkingProject {
  Planted() { REQUIRE(call(computer).tasks().size() == 1); }

  // What the command says of the host, which must now get nothing.
  [[nodiscard]] std::string explain_host() {
    REQUIRE(call(computer).tasks().empty());
    const Run result = allot({"explain", "--host", "1"});
    CHECK(result.status == 0);
    return result.output;
  }

  [[nodiscard]] std::string errors() const {
    const Run result = allot({"check"});
    CHECK(result.status == 1);
    return result.output;
  }
};

TEST_CASE_METHOD(Planted, "fault: a mistyped option", "[diagnosis]") {
  CHECK(allot({"check"}).status == 0);
  configure("\n<max_wus_to_sned>3</max_wus_to_sned>");
  const std::string text = read_file(folder() / "config.xml");
  const auto line = std::ranges::count(text.substr(0, text.find("_sned")), '\n') + 1;
  CHECK_THAT(errors(),
             Has(fmt::format("config.xml:{}: unknown option max_wus_to_sned; did you mean "
                             "max_wus_to_send?\n",
                             line)));
}

TEST_CASE_METHOD(Planted, "fault: a plan class that is misspelt", "[diagnosis]") {
  define_classes(plan_class("avx2", "<cpu_feature>avx2</cpu_feature>"));
  execute("UPDATE app_version SET plan_class = 'axv2'");
  CHECK_THAT(errors(), Has("app 1.00 axv2 can never be sent: the plan "
                           "class axv2 is not defined in plan_class_spec.xml; did you mean avx2?"));
  CHECK_THAT(get("/cgi/status").body, Has("app 1.00 axv2 can never be sent"));
}

TEST_CASE_METHOD(Planted, "fault: a plan class that asks for too much", "[diagnosis]") {
  define_classes(plan_class("fast", "<cpu_feature>avx512f</cpu_feature>"));
  execute("UPDATE app_version SET plan_class = 'fast'");
  CHECK_THAT(explain_host(), Has("fast  unusable: needs the CPU feature avx512f"));
  CHECK_THAT(allot({"check"}).output,
             Has("plan_class_spec.xml:2: warning: no known host (1 tried) can run app 1.00 fast"
                 ": it needs the CPU feature avx512f"));
  CHECK_THAT(allot({"explain", "--host", "1", "--set", "p_features=+avx512f"}).output,
             Has("it would get 1 task"));

  fleet::Computer able = new_computer();
  able.features += " avx512f";
  call(able);
  CHECK_THAT(allot({"check"}).output, !Has("no known host"));
}

TEST_CASE_METHOD(Planted, "fault: a spent quota", "[diagnosis]") {
  execute("UPDATE host_app_version SET n_jobs_today = 2000");
  CHECK_THAT(explain_host(),
             Has("It would get no work. No CPU tasks sent: this computer has reached its daily "
                 "quota of 2000 tasks. It is renewed within a day."));
}

TEST_CASE_METHOD(Planted, "fault: too short a deadline", "[diagnosis]") {
  execute("UPDATE workunit SET delay_bound = 600");
  CHECK_THAT(allot({"explain", "--job", "job_5"}).output,
             Has("of 1 recent host, none would take it") &&
                 Has("would not meet the deadline: it is 600 seconds away, and this computer needs "
                     "1000 seconds"));
}

TEST_CASE_METHOD(Planted, "fault: a full disk on the host", "[diagnosis]") {
  computer.disk_free = 1e8;
  CHECK_THAT(explain_host(), Has("of disk space, BOINC may use 0 MB more. Free some disk space"));
  CHECK_THAT(get("/cgi/status").body, Has("Too little disk space") &&
                                          Has("<a href='?host=1'>Host 1</a>: app for CPU needs"));
}

TEST_CASE_METHOD(Planted, "fault: jobs that ask for too much memory", "[diagnosis]") {
  execute("UPDATE workunit SET rsc_memory_bound = 64 * POW(2, 30)");
  CHECK_THAT(allot({"explain", "--job", "5"}).output, Has("needs 64 GB of memory"));
}

TEST_CASE_METHOD(Planted, "fault: the only version is withdrawn", "[diagnosis]") {
  execute("UPDATE app_version SET deprecated = 1");
  CHECK_THAT(errors(),
             Has("the app app has 19 unsent tasks and no version that is not deprecated"));
}

TEST_CASE_METHOD(Planted, "fault: a version for the wrong platform", "[diagnosis]") {
  execute("UPDATE app_version SET platformid = platformid + 1");
  CHECK_THAT(explain_host(), Has("i686-pc-linux-gnu  not assessed: it is for another platform"));
}

TEST_CASE_METHOD(Planted, "fault: a quorum with too few accounts", "[diagnosis]") {
  configure("<one_result_per_user_per_wu/>");
  execute("DELETE FROM result WHERE server_state = 2");
  submit(1, "pair", 2);
  REQUIRE(call(computer).tasks().size() == 1);
  CHECK_THAT(allot({"explain", "--job", "pair_1"}).output,
             Has("only further copies of jobs that you already had"));
}

TEST_CASE_METHOD(Planted, "fault: a limit for an app that is misspelt", "[diagnosis]") {
  write_file(folder() / "config_aux.xml",
             "<config><max_jobs_in_progress><app>\n<app_name>apps</app_name>"
             "<total_limit><jobs>1</jobs></total_limit></app></max_jobs_in_progress></config>");
  CHECK_THAT(errors(), Has("config_aux.xml:2: there is no current app apps; did you mean app?"));
}

TEST_CASE_METHOD(Planted, "fault: a lost key and a lost index", "[diagnosis]") {
  fs::remove(folder() / "keys/code_sign_public");
  execute("ALTER TABLE result DROP INDEX res_hostid_id");
  CHECK_THAT(errors(), Has("keys/code_sign_public: the key is missing") &&
                           Has("the table result has no index on (hostid)"));
}

TEST_CASE_METHOD(Planted, "fault: a version that crashes", "[diagnosis]") {
  configure("<allot_throttle_failures>0</allot_throttle_failures>");
  computer.instances = 4;
  for (int round = 0; round < 4; ++round) {
    computer.finish_all(139);
    call(computer);
  }
  CHECK_THAT(get("/cgi/status").body, Has("13 of the last 13 tasks of app 1.00 have failed") &&
                                          Has("<td>13 of 13</td>") &&
                                          Has("Last: the program exited with status 139"));
}

TEST_CASE_METHOD(Planted, "fault: jobs that take ten times their estimate", "[diagnosis]") {
  execute("UPDATE result SET sent_time = sent_time - 20000 WHERE sent_time > 0");
  computer.finish_all(0, 10'000);
  call(computer);
  CHECK_THAT(get("/cgi/status").body, Has("<td>17 min</td><td>2.8 h</td>") && Has("10.00×"));
}

TEST_CASE_METHOD(Planted, "the true reason leads, and what was not asked for is left out",
                 "[diagnosis]") {
  add_version("cuda_fermi");
  configure("<max_wus_in_progress_gpu>1</max_wus_in_progress_gpu>");
  execute(
      "UPDATE user SET project_prefs = "
      "'<project_preferences><no_cpu>1</no_cpu></project_preferences>'");
  computer.seconds = 0;
  computer.gpus_xml = nvidia().xml();
  REQUIRE(call(computer).tasks().size() == 1);

  const std::string limit =
      "No NVIDIA GPU tasks sent: this computer has reached the limit of 1 tasks in progress.";
  CHECK(call(computer).messages() == limit + '\n');
  CHECK_THAT(explain_host(), Has("It would get no work. " + limit));
}

TEST_CASE_METHOD(Planted, "a request for CPU work is not told of cards", "[diagnosis]") {
  execute("UPDATE app_version SET plan_class = 'sse3'");
  add_version("cuda_fermi");
  computer.features = "fpu";
  CHECK(call(computer).messages() == "app for CPU needs the CPU feature pni.\n");
}

}  // namespace
}  // namespace allot::test
