#include "base/clock.h"
#include "base/text.h"
#include "db/reports/history.h"
#include "observe/recorder.h"
#include "project/files/keys.h"
#include "support/catch.h"
#include "support/working_project.h"
#include "wire/request.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(WorkingProject, "check reports each fault of config.xml", "[diagnosis]") {
  const std::string sound = read_file(folder() / "config.xml");
  const auto expect = [&](const std::string& elements, int status, const std::string& message) {
    write_file(folder() / "config.xml", sound);
    configure(elements);
    const Run result = allot({"check"});
    INFO(elements << '\n' << result.output);
    CHECK(result.status == status);
    CHECK(Pattern("config.xml:[0-9]+: " + message).found_in(result.output));
  };
  expect("<max_ncpus>many</max_ncpus>", 1, "<max_ncpus> must be a whole number");
  expect("<unclosed>", 1, "");
  expect("<allot_nonsense/>", 1, "unknown option allot_nonsense");
  expect("<Debug_Sned/>", 1, "unknown option debug_sned; did you mean debug_send");
  expect("<our_own_colour>red</our_own_colour>", 0, "warning: unknown option our_own_colour");
  expect("</config><ended/><config>", 1, "ended is outside <config>");
  expect("<max_ncpus>1</max_ncpus><max_ncpus>2</max_ncpus>", 0, "warning: max_ncpus overrides");
  expect("<max_ncpus>010</max_ncpus>", 0, "warning: max_ncpus starts with 0");
  expect("<workload_sim/><ignore_delay_bound/>", 0, "warning: workload_sim has no effect");
  expect(
      "<dont_generate_upload_certificates/><ignore_upload_certificates>0</"
      "ignore_upload_certificates>",
      1, "dont_generate_upload_certificates without");
  expect(
      "<allot_life_cycle/></config><daemons><daemon><cmd>transitioner -d "
      "3</cmd></daemon></daemons><config>",
      1, "allot_life_cycle must not be on");
  expect("<allot_rte_no_stats_app>ap</allot_rte_no_stats_app>", 1, "there is no current app ap;");

  write_file(folder() / "config.xml", sound);
  configure("<httpd_user>www</httpd_user><show_results/><!-- <debug_sned/> -->");
  CHECK_THAT(allot({"check"}).output, !Has("unknown"));
  CHECK_THAT(allot({"check"}).output, !Has("pass'word"));
}

TEST_CASE_METHOD(WorkingProject, "check reports class names that mislead", "[diagnosis]") {
  define_classes(plan_class("docker", "") +
                 plan_class("native", "<gpu_type>nvidia</gpu_type><cuda/>") +
                 plan_class("vm", "<virtualbox/>") + plan_class("cuda12", "") +
                 plan_class("opencl_ati", "<gpu_type>amd</gpu_type><opencl/>"));
  const Run result = allot({"check"});
  CHECK(result.status == 1);
  CHECK_THAT(result.output,
             Has(R"(plan_class_spec.xml:2: plan class "docker" lacks <docker/>)") &&
                 Has(R"(plan_class_spec.xml:6: plan class "native" has "ati" in its name)") &&
                 Has(R"(plan_class_spec.xml:10: warning: plan class "vm" lacks "vbox")") &&
                 Has(R"("cuda12" is named for a GPU)") && !Has("opencl_ati"));
}

TEST_CASE_METHOD(WorkingProject, "check looks at keys and at the database", "[diagnosis]") {
  write_file(folder() / "keys/code_sign_public", project::generate_keys().public_key);
  execute("ALTER TABLE platform ENGINE=MyISAM");
  CHECK_THAT(allot({"check", "--json"}).output,
             Has(R"("message": "the key does not match code_sign_private")") &&
                 Has("the table platform is MyISAM"));
  configure("<db_name>other</db_name>");
  CHECK_THAT(allot({"check"}).output, Has("database: cannot reach the database"));
}

TEST_CASE_METHOD(WorkingProject, "explain foretells the reply, and changes no stock table",
                 "[diagnosis]") {
  add_version("sse3");
  add_version("cuda_fermi");
  configure("<version_select_random_factor>0</version_select_random_factor>");
  computer.seconds = 3000;
  computer.dcf = 4;
  write_file(folder() / "request.xml", computer.request());
  const auto checksums = [&] {
    std::string all;
    database().each(db::Sql("CHECKSUM TABLE host, host_app_version, user, result, workunit"),
                    [&](db::Row& row) {
                      all += row.get<std::string>();
                      all += row.get<std::string>();
                    });
    return all;
  };
  const std::string before = checksums();

  CHECK_THAT(allot({"explain", "request.xml", "--log"}).output,
             Has("It would get 1 task") &&
                 Has("1.00    1.10       the benchmark  1        1.000   best") &&
                 Has("unusable: needs an NVIDIA GPU") &&
                 Has("job_1_0  AV#2     1 CPU  1000 s     4000 s") &&
                 Has("[version] Best version of app app is AV#2"));
  CHECK_THAT(allot({"explain", "request.xml", "--set", "DCF=1"}).output,
             Has("As things are, it would get 1 task\nWith DCF=1, it would get 3 tasks"));
  CHECK_THAT(allot({"explain", "request.xml", "--set", "dont_send_jobs=1", "--json"}).output,
             Has(R"("reason": "sending_off")"));
  CHECK(checksums() == before);
  CHECK(call(computer).tasks() == std::vector<std::string>{"job_1_0"});
}

TEST_CASE_METHOD(WorkingProject, "explain says what is wrong with a question", "[diagnosis]") {
  computer.key = "redacted";
  write_file(folder() / "request.xml", computer.request());
  CHECK_THAT(allot({"explain", "request.xml"}).output, Has("With --user ID"));
  CHECK_THAT(allot({"explain", "request.xml", "--user", "1"}).output, Has("would get 1 task"));

  const auto fails = [&](std::vector<std::string> arguments, const std::string& message) {
    arguments.insert(arguments.begin(), "explain");
    const Run result = allot(arguments);
    CHECK(result.status != 0);
    CHECK_THAT(result.output, Has(message));
  };
  fails({}, "required");
  fails({"config.xml", "--set", "dcf=1"}, "cannot read config.xml");
  fails({"--host", "9"}, "there is no host 9");
  fails({"--job", "none"}, "there is no job none");
  fails({"request.xml", "--set", "on_farc=1"}, "did you mean on_frac?");
  fails({"request.xml", "--set", "dcf=low"}, "needs a number");
  fails({"request.xml", "--set", "max_ncpus=many"}, "must be a whole number");
}

TEST_CASE_METHOD(WorkingProject, "explain says where a job stands", "[diagnosis]") {
  const auto verdict = [&](const std::string& job) {
    return allot({"explain", "--job", job}).output;
  };
  configure("<max_wus_in_progress>1</max_wus_in_progress>");
  computer.cpus = 1;
  CHECK_THAT(verdict("job_3"), Has("no host has called lately"));
  call(computer);
  CHECK_THAT(verdict("job_1_0"), Has("All its copies have gone out"));
  CHECK_THAT(verdict("job_4"), Has("1 would take it, and its app has 2 tasks ahead of it"));
  execute("UPDATE workunit SET error_mask = 16 WHERE name = 'job_4'");
  CHECK_THAT(verdict("job_4"), Has("It was cancelled"));
  execute("DELETE FROM result WHERE name = 'job_5_0'");
  CHECK_THAT(verdict("job_5"), Has("It has no unsent copy"));
}

TEST_CASE_METHOD(WorkingProject, "a host's record is bounded, and holds no key", "[diagnosis]") {
  configure("<resend_lost_results/>");
  computer.name = "\x1b[2Jname";
  for (int contact = 0; contact < db::contacts_kept + 3; ++contact) {
    computer.finish_all();
    call(computer);
  }
  CHECK(query("SELECT COUNT(*) FROM allot_contact") == db::contacts_kept);
  CHECK(query("SELECT COUNT(*) FROM allot_forecast") == 1);
  CHECK_THAT(query<std::string>("SELECT body FROM allot_request"),
             Has("<p_features>") && !Has(computer.key) && !Has("192.0.2.1") && !Has("<result>"));

  // The task that the last reply brought is not taken for a lost one.
  const std::string text = allot({"explain", "--host", "1"}).output;
  CHECK_THAT(text, Has("job_12_0") && !Has("resent") && !Has("\x1b"));
  CHECK(split(after(text, "Last contacts\n"), "\n").size() == 1 + db::contacts_kept);

  const auto rows_after = [&](int days) {
    // The sweep comes to the end of each table, and starts again.
    for (const int minutes : {0, 1}) {
      run_work(daemons::periodic_work,
               current_time() + std::chrono::days{days} + std::chrono::minutes{minutes});
    }
    return query(
        "SELECT (SELECT COUNT(*) FROM allot_contact) + (SELECT COUNT(*) FROM allot_request)"
        " + (SELECT COUNT(*) FROM allot_forecast)");
  };
  CHECK(rows_after(6) == db::contacts_kept + 2);
  CHECK(rows_after(30) == 0);
  CHECK(query("SELECT COUNT(*) FROM allot_tally WHERE period BETWEEN 1 AND UNIX_TIMESTAMP()") == 0);
  CHECK_THAT(get("/cgi/metrics").body, Has("allot_work_requests_total 11\n"));
}

TEST_CASE_METHOD(WorkingProject, "a busy server keeps every contact, and only so many requests",
                 "[diagnosis]") {
  const std::string body = computer.request();
  const Request request = wire::read_request(body);
  RequestContext served{request, "",
                        std::make_shared<const config::Project>(config::load_project(folder()))};
  observe::Recorder recorder;
  const TimePoint now = current_time();
  std::int64_t hosts = 0;
  const auto kept_of_100 = [&](TimePoint time) {
    for (int i = 0; i < 100; ++i)
      recorder.record(served, {.host = {.id = HostId{++hosts}}}, body, time);
    recorder.flush(database(), time);
    return query("SELECT COUNT(*) FROM allot_request");
  };
  CHECK(kept_of_100(now) == 25);
  served.answer.reply.plan.barred = Refusal{Reason::sending_off};
  CHECK(kept_of_100(now) == 50);
  CHECK(kept_of_100(now + std::chrono::seconds{1}) == 100);
  CHECK(query("SELECT COUNT(*) FROM allot_contact") == 300);
}

TEST_CASE_METHOD(WorkingProject, "options say what is recorded, and for how long", "[diagnosis]") {
  configure("<allot_record_decisions>0</allot_record_decisions>");
  call(computer);
  CHECK(query("SELECT (SELECT COUNT(*) FROM allot_contact) + (SELECT COUNT(*) FROM allot_tally)") ==
        0);

  configure("<allot_record_decisions/><allot_history_days>1</allot_history_days>");
  execute("DELETE FROM allot_state WHERE name LIKE 'due:%'");
  execute("INSERT INTO host (id, userid) VALUES (98, 1), (99, 1)");
  execute(
      "INSERT INTO allot_request VALUES (98, UNIX_TIMESTAMP() - 90000, ''), (99, UNIX_TIMESTAMP() "
      "- 80000, '')");
  call(computer);
  CHECK(query<std::string>("SELECT GROUP_CONCAT(host_id ORDER BY host_id) FROM allot_request") ==
        "1,99");
}

}  // namespace
}  // namespace allot::test
