#include <unistd.h>

#include "base/text.h"
#include "support/catch.h"
#include "support/working_project.h"

namespace allot::test {
namespace {

struct Quiet : WorkingProject {
  Quiet() {
    configure(
        "<debug_send>0</debug_send><debug_version_select>0</debug_version_select>"
        "<debug_handle_results>0</debug_handle_results><debug_resend>0</debug_resend>");
  }

  [[nodiscard]] fs::path log_file() const {
    return config::log_directory(folder()) / "scheduler.log";
  }

  // The lines that one call of the computer leaves.
  [[nodiscard]] std::string lines_of(fleet::Computer& caller) {
    fs::remove(log_file());
    call(caller);
    return log();
  }

  // `prepare` comes before each of two calls, of which only the second has the option on.
  void expect(
      const std::string& option, const std::string& phrase,
      const std::function<void()>& prepare = [] {}) {
    INFO(option);
    prepare();
    CHECK_THAT(lines_of(computer), !Has(phrase));
    configure(fmt::format("<{}/>", option));
    prepare();
    CHECK_THAT(lines_of(computer), Has(phrase));
    configure(fmt::format("<{0}>0</{0}>", option));
  }
};

TEST_CASE_METHOD(Quiet, "each debug option adds its own lines", "[logs]") {
  const auto start_afresh = [&] { computer.finish_all(); };
  expect("debug_request_details", "[request] CPU features: fpu mmx", start_afresh);
  expect("debug_fcgi", "[fcgi] request 0 of this process took", start_afresh);
  expect("debug_edf_sim_detail", "is due in 604800 sec", start_afresh);
  expect("debug_resend", "resending lost", [&] {
    configure("<resend_lost_results/>");
    computer.tasks.clear();
  });

  computer.extra_xml =
      "<file_info><name>held</name></file_info><user_keywords><no>7</no></user_keywords>"
      "<in_progress_results><ip_result><time_remaining>50</time_remaining></ip_result>"
      "</in_progress_results>";
  computer.disk_free = 0;
  expect("debug_client_files", "[files] [HOST#1] has held");
  expect("debug_keyword", "rules out (7)");
  expect("debug_edf_sim_workload", "[edf_workload] 50 sec left on 1.00 CPU");
  expect("debug_send_scan", "[send] CPU: passed over app (1x): needs 0.95 MB of disk");
  expect("debug_user_messages", "[user_messages] [HOST#1] app for CPU needs");

  configure("<enable_assignment/>");
  execute("DELETE FROM result WHERE workunitid = 20");
  execute("UPDATE workunit SET transitioner_flags = 2, transition_time = 2147483647 WHERE id = 20");
  execute(
      "INSERT INTO assignment (target_id, target_type, multi, workunitid) VALUES (1, 1, 0, 20)");
  expect("debug_assignment", "[assign] [HOST#1] not sending [WU#20]: needs 0.95 MB of disk");
}

TEST_CASE_METHOD(Quiet, "debug_locality says which tasks followed a file", "[logs]") {
  configure("<locality_scheduling/>");
  submit(8, "map__part");
  computer.extra_xml = "<file_info><name>map</name></file_info>";
  for (const char* option : {"debug_locality", "debug_locality_lite"})
    expect(option, "was chosen for a file that the host has", [&] { computer.finish_all(); });
}

TEST_CASE_METHOD(Quiet, "debug_credit gives the scales that were stored", "[logs]") {
  add_version("sse3");
  execute("UPDATE app_version SET pfc_n = 1000, pfc_avg = id");
  expect("debug_credit", "[credit] app AV#2: scale 0.75",
         [&] { execute("DELETE FROM allot_state WHERE name LIKE 'due:%'"); });
}

TEST_CASE_METHOD(Quiet, "debug_request_headers leaves out secrets", "[logs]") {
  server::Instance scheduler(folder(), rpc::Lifetime::many_requests);
  const auto send = [&] {
    (void)respond(
        scheduler,
        {{"REQUEST_METHOD", "POST"}, {"HTTP_USER_AGENT", "BOINC"}, {"HTTP_COOKIE", "hush"}},
        computer.request());
    return log();
  };
  CHECK_THAT(send(), !Has("[headers]"));
  configure("<debug_request_headers/>");
  CHECK_THAT(send(), Has("[headers] HTTP_USER_AGENT=BOINC") && !Has("hush"));
}

TEST_CASE_METHOD(Quiet, "the log accounts for every version, and for the fill to its last task",
                 "[logs]") {
  add_version("sse3");
  add_version("cuda_fermi");
  add_version("sse3", "app", "0.90");
  add_version("nci");
  execute("UPDATE app_version SET platformid = platformid + 1 WHERE plan_class = 'nci'");
  configure(
      "<debug_send/><debug_version_select/><version_select_random_factor>0</"
      "version_select_random_factor>");
  computer.seconds = 2500;
  CHECK_THAT(lines_of(computer),
             Has("[version] Not selected, AV#1 r*1.00 GFLOP") &&
                 Has("Best version of app app is AV#2") &&
                 Has("cuda_fermi) is unusable: needs an NVIDIA GPU") &&
                 Has("AV#4 (app 90 x86_64-pc-linux-gnu sse3) was not assessed: there is a newer") &&
                 Has("nci) was not assessed: it is for another platform") &&
                 Has("AV#2 takes 1.00 x 1000.00 sec; 1500.00 sec and 0.00 instances to go") &&
                 Has("; 500.00 sec and") && Has("request met, 500.00 sec over"));
}

TEST_CASE_METHOD(Quiet, "one host or user can be watched, without a restart", "[logs]") {
  keep_scheduler();
  fleet::Computer second = new_computer();
  fleet::Computer third = new_computer();
  for (fleet::Computer* each : {&computer, &second, &third})
    CHECK_THAT(lines_of(*each), Has("Request: ") && !Has("[version]"));

  configure("<allot_debug_host>1</allot_debug_host><allot_debug_user>3</allot_debug_user>");
  CHECK_THAT(lines_of(computer), Has("[version]") && Has("[send]") && Has("[prefs]"));
  CHECK_THAT(lines_of(second), !Has("[version]"));
  CHECK_THAT(lines_of(third), Has("[version]") && !Has(third.key));
  configure("<sched_debug_level>4</sched_debug_level>");
  CHECK_THAT(lines_of(second), Has("[version]"));
}

TEST_CASE_METHOD(Quiet, "a log that is rotated is opened again, and requests have ids", "[logs]") {
  keep_scheduler();
  call(computer);
  const fs::path rotated = folder() / "old.log";
  fs::rename(log_file(), rotated);
  write_file(log_file(), "");
  call(computer);

  const auto id_in = [](const std::string& text) {
    return std::string(after(text, "[REQ#").substr(0, 12));
  };
  CHECK(Pattern("^[0-9a-f]{12}$").found_in(id_in(log())));
  CHECK(id_in(log()) != id_in(read_file(rotated)));
  CHECK_THAT(read_file(rotated), !Has(id_in(log())));
}

TEST_CASE_METHOD(Quiet, "the log can be JSON lines", "[logs]") {
  configure("<allot_log_json/><debug_request_details/><max_ncpus>x</max_ncpus>");
  computer.model = "a \"quoted\" \\ \xff model";
  const std::string text = lines_of(computer);
  for (const std::string_view line : split(text, "\n"))
    CHECK(database().value<bool>(db::Sql("SELECT JSON_VALID(CONVERT({} USING utf8mb4))", line)));
  CHECK_THAT(text, Has(R"("level":"warning","message":"config.xml:)") &&
                       Has(R"("host":1,"user":1,"topic":"request","message":"4 x a \"quoted\")"));
  CHECK(Pattern(R"(^\{"time":"[0-9T:.-]{26}Z","pid":.*"request":"[0-9a-f]{12}")").found_in(text));
}

TEST_CASE_METHOD(Quiet, "debug_req_reply_dir keeps requests and replies", "[logs]") {
  keep_scheduler();
  call(computer);
  configure("<debug_req_reply_dir>../saved</debug_req_reply_dir>");
  const std::string request = computer.request();
  const fleet::Reply reply = post(request);

  const std::string stem = (folder() / fmt::format("saved/{}_1_sched", getpid())).string();
  CHECK(read_file(stem + "_request.xml") == request);
  CHECK(read_file(stem + "_reply.xml") == reply.text());
  CHECK_THAT(read_file(stem + ".log"), Has("[IP 198.51.100.7]"));
  CHECK((fs::status(stem + "_request.xml").permissions() & fs::perms::others_all) ==
        fs::perms::none);

  configure("<debug_req_reply_dir>../config.xml/saved</debug_req_reply_dir>");
  CHECK_FALSE(post(request)["project_is_down"]);
  CHECK_THAT(log(), Has("[WARNING] debug_req_reply_dir"));
}

TEST_CASE_METHOD(Quiet, "an empty reply can link to the host's own decisions", "[logs]") {
  computer.disk_free = 0;
  CHECK_THAT(call(computer).messages(), !Has("http"));
  configure(
      "<allot_owner_log_url>http://127.0.0.1/cgi</allot_owner_log_url><debug_user_messages/>");
  fleet::Computer other = new_computer();
  CHECK_THAT(call(other).messages(), !Has("http"));

  const std::string messages = call(computer).messages();
  const std::string link(trim(after(messages, "How this was decided: http://127.0.0.1")));
  CHECK(messages.starts_with("app for CPU needs"));
  CHECK_THAT(get(link, "").body, Has("[version] app 1.00") && Has("[send] CPU: passed over app") &&
                                     !Has(computer.key) && !Has("198.51.100.7") &&
                                     !Has("192.0.2.1") && !Has(computer.name));
  CHECK_THAT(log(), !Has(std::string(after(link, "token="))));
  CHECK(get(replace_all(link, "=1_", "=2_"), "").status == 404);
  CHECK(get("/cgi/log?token=1_", "").status == 404);
  configure("<allot_owner_log_url></allot_owner_log_url>");
  CHECK(get(link, "").status == 404);
}

}  // namespace
}  // namespace allot::test
