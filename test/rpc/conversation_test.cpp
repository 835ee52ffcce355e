// What a reply holds beside work, and the options and files that steer it.
#include <set>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "support/cards.h"
#include "support/servers/serving.h"

namespace allot::test {
namespace {

// A host that holds six tasks, of a project that has more.
struct Talking : LiveProject {
  Talking() {
    add_version();
    submit(8);
    configure("<allot_limit_risk>0</allot_limit_risk>");
    keep_scheduler();
    computer.seconds = 5500;
    call(computer);
    computer.seconds = 1;
  }

  fleet::Computer computer = new_computer();
};

TEST_CASE_METHOD(Talking, "tasks that can earn nothing are aborted, and unneeded ones if unstarted",
                 "[conversation]") {
  execute("UPDATE workunit SET error_mask = 16 WHERE id = 1");
  execute("UPDATE workunit SET assimilate_state = 2 WHERE id = 2");
  execute("UPDATE result SET server_state = 5, outcome = IF(id = 3, 4, 1) WHERE id IN (3, 4)");
  execute("UPDATE result SET hostid = 9 WHERE id = 5");
  computer.tasks.emplace_back("purged");
  configure("<send_result_abort>0</send_result_abort>");
  CHECK(!call(computer)["result_abort"]);
  configure("<send_result_abort>1</send_result_abort>");

  const fleet::Reply reply = call(computer);

  CHECK(reply.each("result_abort", "name") == Names{"job_1_0", "job_4_0", "job_5_0", "purged"});
  CHECK(reply.each("result_abort_if_not_started", "name") == Names{"job_2_0", "job_3_0"});
}

TEST_CASE_METHOD(Talking, "a message reaches its host once", "[conversation]") {
  execute(
      "INSERT INTO msg_to_host (hostid, xml) VALUES (1, '<trickle_down>1</trickle_down>'),"
      " (2, '<trickle_down>2</trickle_down>'), (1, '<trickle_down>3</trickle_down>')");
  CHECK(!call(computer)["trickle_down"]);
  configure("<msg_to_host/>");

  CHECK(texts(call(computer), "trickle_down") == Names{"1", "3"});
  CHECK(!call(computer)["trickle_down"]);
}

TEST_CASE_METHOD(Talking, "reports past the limit are left for later, and their tasks are not lost",
                 "[conversation]") {
  configure(
      GENERATE("<max_results_accepted>4</max_results_accepted>", "<report_max>4</report_max>"));
  configure("<resend_lost_results>1</resend_lost_results>");
  computer.finish_all();

  const fleet::Reply reply = call(computer);

  CHECK(reply.acknowledged().size() == 4);
  CHECK(reply.tasks() == Names{"job_7_0"});
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 5") == 4);
  CHECK(call(computer).acknowledged() == Names{"job_5_0", "job_6_0"});
}

TEST_CASE_METHOD(Talking, "only a failure keeps its standard error if so configured",
                 "[conversation]") {
  configure("<dont_store_success_stderr/>");
  computer.finish_all();
  computer.finished[1].exit_status = 1;

  call(computer);

  CHECK(query<std::string>("SELECT GROUP_CONCAT(id) FROM result WHERE stderr_out <> ''") == "2");
}

TEST_CASE_METHOD(Talking, "a banned system is told so, and may still report", "[conversation]") {
  computer.vendor = "AuthenticAMD";
  computer.model = "AMD Family 5 Model 8 Stepping 0";
  configure("<ban_os>Windows</ban_os><ban_cpu>^AMD</ban_cpu>");
  CHECK(call(computer).tasks().size() == 1);
  const auto [ban, told] = GENERATE(table<std::string, std::string>({
      {"<ban_os>Debian\tDebian.*bookworm</ban_os>", "support operating system Linux Debian"},
      {"<ban_cpu>AMD\tAMD Family [45]</ban_cpu>", "support CPU type AuthenticAMD"},
      {"<no_amd_k6/>", "support CPU type AuthenticAMD"},
  }));
  configure(ban);
  computer.finish_all();

  const fleet::Reply reply = call(computer);

  CHECK(reply.tasks().empty());
  CHECK(reply.acknowledged().size() == 7);
  CHECK(reply["request_delay"].number() == 86400);
  CHECK_THAT(reply.messages(), Has(told));
}

TEST_CASE_METHOD(Talking, "an old client is warned, by a notice in the last three days",
                 "[conversation]") {
  const auto warning = [&](int version, int hours) {
    configure(
        fmt::format("<min_core_client_version_announced>{}</min_core_client_version_announced>"
                    "<min_core_client_upgrade_deadline>{}</min_core_client_upgrade_deadline>",
                    version, number(current_time()) + (hours * 3600L) + 1800));
    const fleet::Reply reply = call(computer);
    return std::string(reply["message"].attribute("priority")) + ' ' + reply.messages();
  };
  computer.seconds = 0;

  CHECK_THAT(warning(800, 100),
             Has("low") && Has("7.20.5 to 8.0.0") && Has("4 day(s) and 4 hour(s)"));
  CHECK_THAT(warning(800, 71), Has("notice"));
  CHECK(warning(800, -1) == " ");
  CHECK(warning(720, 100) == " ");
}

TEST_CASE_METHOD(Talking, "the project's switches are passed on", "[conversation]") {
  computer.seconds = 0;
  for (const char* name : {"ended", "strict_memory_bound", "verify_files_on_app_start", "symstore",
                           "next_rpc_delay"}) {
    INFO(name);
    CHECK(call(computer)[name].number() != 1);
    configure(fmt::format("<{0}>1</{0}>", name));
    CHECK(call(computer)[name].flag());
  }
  computer.key = "unknown";
  CHECK(call(computer)["ended"].flag());
}

TEST_CASE_METHOD(Talking, "a host is asked for its availability log until it has sent it",
                 "[conversation]") {
  computer.extra_xml = "<time_stats_log>\n5 power_on\n</time_stats_log>";
  call(computer);
  CHECK(!fs::exists(folder() / "time_stats_log"));
  configure("<request_time_stats_log/>");
  fleet::Computer other = new_computer();

  CHECK(call(other)["send_time_stats_log"].flag());
  CHECK(!call(computer)["send_time_stats_log"]);
  computer.extra_xml = "<time_stats_log>\n9 unasked\n</time_stats_log>";
  call(computer);
  CHECK(trim(read_file(folder() / "time_stats_log/1/1")) == "5 power_on");
}

TEST_CASE_METHOD(Talking, "links are made personal, and give a weak key nothing more",
                 "[conversation]") {
  write_file(folder() / "gui_urls.xml",
             "<gui_urls><gui_url><name><user_name/></name><url><master_url/>?u=<userid/>&h=<hostid/"
             ">&k=<authenticator/></url></gui_url>"
             "<ifteam><gui_url><name><team_name/></name></gui_url></ifteam></gui_urls>");
  write_file(folder() / "project_files.xml", "<project_files><file_ref/></project_files>");
  execute("UPDATE user SET name = '<authenticator/>', passwd_hash = 'hash'");
  const std::string strong = computer.key;

  const fleet::Reply reply = call(computer);
  CHECK(reply["gui_urls"]["gui_url"]["url"].text() ==
        "http://127.0.0.1/example/?u=1&h=1&k=" + strong);
  CHECK(reply["gui_urls"]["gui_url"]["name"].text() == "<authenticator/>");
  CHECK(!reply["gui_urls"]["ifteam"]);
  CHECK(reply["project_files"]["file_ref"]);

  execute("INSERT INTO team (name) VALUES ('A & B')");
  execute("UPDATE user SET teamid = 1");
  computer.key = "1_" + md5_hex(strong + "hash");
  const fleet::Reply weak = call(computer);
  CHECK(weak["gui_urls"]["ifteam"]["gui_url"]["name"].text() == "A & B");
  CHECK_THAT(weak.text(), !Has(strong) && Has("&k=" + computer.key));
}

TEST_CASE_METHOD(Talking, "a bad edit of a steering file keeps the last good one",
                 "[conversation]") {
  write_file(folder() / "file_delete_regex", "^old_\n");
  write_file(folder() / "gui_urls.xml", "<gui_urls/>");
  computer.extra_xml = holding({"old_1", "new_1"});
  CHECK(texts(call(computer), "delete_file_info") == Names{"old_1"});

  write_file(folder() / "file_delete_regex", "^new_\n(\n");
  write_file(folder() / "gui_urls.xml", "<gui_urls>\n<gui_url>\n</gui_urls>");
  const fleet::Reply reply = call(computer);

  CHECK(texts(reply, "delete_file_info") == Names{"old_1"});
  CHECK((reply.is_whole() && reply["gui_urls"]));
  CHECK_THAT(log(), Has("file_delete_regex:2:") && Has("gui_urls.xml:"));
}

TEST_CASE_METHOD(Talking, "files come from the mirrors that are nearest in time",
                 "[conversation]") {
  write_file(folder() / "download_servers",
             "-18000 http://west\n82800 http://near\n0 http://here\n");
  configure(
      "<replace_download_url_by_timezone>http://127.0.0.1/example/download</"
      "replace_download_url_by_timezone>"
      "<max_download_urls_per_file>2</max_download_urls_per_file>");

  const fleet::Reply reply = call(computer);
  const auto urls = reply["file_info"].children("url");

  REQUIRE(urls.size() == 2);
  CHECK_THAT(urls[0].text(), Has("http://here/"));
  CHECK(urls[1].text() == replace_all(urls[0].text(), "here", "near"));
}

TEST_CASE_METHOD(Talking, "some users' hosts are not recognised by their description",
                 "[conversation]") {
  computer.id = 0;
  const auto id_after_reinstalling = [&](const std::string& cpid) {
    return post(replace_all(computer.request(), md5_hex(computer.name), cpid))["hostid"].number();
  };

  CHECK(id_after_reinstalling("one") == 1);
  configure(
      "<dont_search_host_for_user>1</dont_search_host_for_user><dont_search_host_for_user>5</"
      "dont_search_host_for_user>");
  CHECK(id_after_reinstalling("two") == 2);
}

TEST_CASE_METHOD(Talking, "a database without host.misc gets the older serial number",
                 "[conversation]") {
  execute("ALTER TABLE host DROP COLUMN misc");
  keep_scheduler();
  Card card = nvidia();
  card.own_xml = "<name>GTX [9|9]</name>";
  computer.gpus_xml = card.xml();

  call(computer);

  CHECK(query<std::string>("SELECT serialnum FROM host") ==
        "[BOINC|7.20.5][CUDA|GTX  9 9 |1|4096MB|47057|102]");
}

TEST_CASE_METHOD(Talking, "a long reply is whole, and an outage resets nothing", "[conversation]") {
  submit(500, "shared");
  execute(
      "UPDATE workunit SET xml_doc = "
      "CONCAT('<file_info><name>big</name><url>http://x/big</url></file_info>',"
      " REPLACE(xml_doc, '</workunit>', "
      "'<file_ref><file_name>big</file_name></file_ref></workunit>'))");
  execute("UPDATE host SET venue = 'home'");
  configure(
      "<max_wus_to_send>125</max_wus_to_send><ignore_delay_bound/><maintenance_delay>77</"
      "maintenance_delay>");
  computer.seconds = 1e6;

  const fleet::Reply reply = call(computer);

  REQUIRE(reply.is_whole());
  const Names tasks = reply.tasks();
  CHECK(std::set(tasks.begin(), tasks.end()).size() == 500);
  CHECK(reply.each("result", "wu_name") == reply.each("workunit", "name"));
  CHECK(std::ranges::all_of(reply.all("workunit"), [](const xml::Element& job) {
    return job["file_ref"]["file_name"].text() == "big";
  }));

  computer.finish_all();
  stop_database();
  const fleet::Reply down = call(computer);

  CHECK((down.is_whole() && down["project_is_down"] && down["message"]));
  CHECK(down["request_delay"].number() == 77);
  CHECK((!down["result_ack"] && !down["host_venue"]));
}

}  // namespace
}  // namespace allot::test
