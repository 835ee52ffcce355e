#include "base/text.h"
#include "support/catch.h"
#include "support/researcher.h"

namespace allot::test {
namespace {

// Host 1 has six errors, host 2 has six valid results, and host 3 is of host 2's account and idle.
struct ThreeHosts : Researcher {
  ThreeHosts() {
    configure(
        "<allot_status_password>secret</allot_status_password><next_rpc_delay>60</next_rpc_delay>");
    types("submit app --count 6 --batch b --runtime 1s --output out");
    fetch(bad);
    report(bad, "", 139);
    settle();
    work(good);
    call(idle.computer);
  }

  [[nodiscard]] std::string ids(const std::string& options) const {
    std::string found;
    const Json list = json("hosts " + options);
    for (const Json& host : list["hosts"]) found += host["id"].dump();
    return found;
  }

  [[nodiscard]] std::string page(const std::string& query) const {
    server::Instance scheduler(folder(), rpc::Lifetime::one_request);
    return respond(scheduler, {{"REQUEST_METHOD", "GET"},
                               {"REQUEST_URI", "/cgi/status"},
                               {"QUERY_STRING", query},
                               {"HTTP_AUTHORIZATION", "Bearer secret"}})
        .body;
  }

  Volunteer bad = new_volunteer();
  Volunteer good = new_volunteer(true);
  Volunteer idle = second_host_of(good);
};

TEST_CASE_METHOD(ThreeHosts, "hosts are listed with their counts, and can be searched", "[hosts]") {
  const Json hosts = json("hosts")["hosts"];
  CHECK((hosts[0]["errors"] == 6 && hosts[0]["valid"] == 0 && hosts[0]["invalid"] == 0));
  CHECK((hosts[1]["name"] == "trusted1" && hosts[1]["valid"] == 6));
  CHECK(ids("--failing") == "1");
  CHECK(ids("--user Trusted1@example.org") == "23");
  CHECK(ids("SECOND") == "3");
  CHECK(ids("'%'").empty());
  CHECK_THAT(allot("hosts --user nobody@example.org").output, Has("there is no account"));

  types("submit app --batch c --runtime 1s");
  fetch(idle);
  execute("UPDATE host SET rpc_time = rpc_time - 200");
  CHECK(ids("--silent") == "3");

  const Json explained = json("explain --user trusted1@example.org")["hosts"];
  CHECK((explained.size() == 2 && explained[1]["host"] == 3 && !explained[1]["contacts"].empty()));
}

TEST_CASE_METHOD(ThreeHosts, "a blocked host is told so, and its tasks go to others", "[hosts]") {
  types("submit app --count 2 --batch c --runtime 1s --output out");
  REQUIRE(fetch(idle) == 2);
  CHECK_THAT(types("host block 3"), Has("Its 2 tasks will run elsewhere"));
  CHECK_THAT(call(idle.computer).messages(), Has("its administrators have blocked it"));
  CHECK(json("explain --host 3")["contacts"][0]["reason"] == "banned");
  settle();
  CHECK(work(good) == 2);
  CHECK(json("status c")["done"] == 2);

  types("host unblock 3");
  CHECK(call(idle.computer).all("result_abort").size() == 2);
  CHECK_THAT(allot("host block 9").output, Has("there is no host 9"));
}

TEST_CASE_METHOD(ThreeHosts, "a drained host gets nothing, and may finish what it has", "[hosts]") {
  types("submit app --batch c --runtime 1s --output out");
  REQUIRE(fetch(idle) == 1);
  types("host drain 3 --finish");
  deliver(idle, "right");
  settle();
  CHECK(json("status c")["done"] == 1);

  types("submit app --batch d --runtime 1s");
  CHECK(fetch(idle) == 0);
  CHECK_THAT(idle.reply.messages(), Has("out of service"));
  types("host unblock 3");
  CHECK(fetch(idle) == 1);
}

TEST_CASE_METHOD(ThreeHosts, "a stranger cannot write into a host's history", "[hosts]") {
  fleet::Computer stranger{.key = "wrong", .id = 2, .sequence = 99, .name = "stranger"};
  call(stranger);
  CHECK(query("SELECT COUNT(*) FROM allot_contact WHERE reason = 'unknown_key'") == 0);
}

TEST_CASE_METHOD(ThreeHosts, "the list of hosts has filters and pages, and keeps the range",
                 "[hosts]") {
  CHECK_THAT(page("hours=3"), Has("<a href='?hours=3&amp;hosts=failing'>") &&
                                  Has("<a href='?hours=3&amp;batch=1'>") && !Has("AV#"));
  CHECK_THAT(page("hosts=failing"),
             Has("host=1'") && Has("exited with status 139") && !Has("host=2'"));
  CHECK_THAT(page("hosts=&name=SECOND"), Has("host=3'") && !Has("host=2'"));
  CHECK_THAT(page("hosts=&name=2"), Has("host=2'"));
  CHECK_THAT(page("host=2"), Has("app 2.00") && !Has("AV#"));
  fetch(idle);
  CHECK_THAT(page("hosts=&reason=no_jobs"),
             Has("No jobs queued") && Has("host=3'") && !Has("host=1'"));

  for (int i = 0; i < 30; ++i) execute("INSERT INTO host (userid, domain_name) VALUES (1, 'a&b')");
  CHECK_THAT(page("hosts=&name=a%26b"),
             Has("host=28'") && !Has("host=29'") && Has("?after=28&amp;hosts=&amp;name=a%26b"));
  CHECK_THAT(page("hosts=&name=a%26b&after=28"), Has("host=33'") && !Has("Next page"));
  CHECK_THAT(page("hosts="), Has("http-equiv=\"refresh\""));
  CHECK_THAT(page("hosts=&still=1"), !Has("http-equiv=\"refresh\""));
}

TEST_CASE_METHOD(ThreeHosts, "a batch's page groups its failures, and says why the rest wait",
                 "[hosts]") {
  types("submit app --count 5 --batch c --runtime 1s --output out");
  const auto status_of = [](const std::string& task) {
    if (task.starts_with("c_1")) return 0;
    return task.starts_with("c_2") ? 7 : 3;
  };
  work(good, status_of);
  work(good, status_of);
  types("submit app --batch c --name large --memory 1e13");
  CHECK_THAT(page("batch=2"),
             Has("<dt>Done</dt><dd>1<small>of 6 jobs") && Has("<b>3 jobs</b>, such as c_3") &&
                 Has("<b>1 job</b>, such as c_2") && Has("<span>ValueError: caf\u00e9") &&
                 Has("<code>allot retry c --memory SIZE</code>"));
  CHECK_THAT(page(""), Has("<dt>Jobs waiting</dt><dd>1<") && Has("<dt>Done</dt><dd>7<") &&
                           Has("<dt>Failed</dt><dd>4<"));
  CHECK_THAT(page("batch=99"), Has("There is no such batch"));
}

TEST_CASE_METHOD(Researcher, "a candidate for config.xml is tried without going live", "[hosts]") {
  drop_overridden_options();
  const std::string live = read_file(folder() / "config.xml");
  const auto check = [&](const std::string& elements) {
    write_file(folder() / "new config.xml", replace_all(live, "</config>", elements + "</config>"));
    return allot("check --config 'new config.xml'");
  };
  CHECK(check("").status == 0);
  CHECK(Pattern("^new config.xml:[0-9]+: unknown option").found_in(check("<debug_sned/>").output));
  CHECK_THAT(check("<db_passwd>wrong</db_passwd>").output, Has("Access denied"));
  CHECK(check("<ended>").status == 1);
  CHECK(allot("check").status == 0);
}

TEST_CASE_METHOD(Researcher, "a program's fault is not laid on the hosts, or on their number",
                 "[hosts]") {
  types("submit app --batch b --count 6 --quorum 2 --runtime 1s --output out");
  const bool crashes = GENERATE(true, false);
  for (const char* output : {"one", "two", "three"}) {
    run_jobs(output, crashes ? 139 : 0);
    settle();
  }
  CHECK_THAT(allot("check").output,
             Has(crashes ? "have failed" : "no two agree") && !Has("host block"));
}

}  // namespace
}  // namespace allot::test
