// What becomes of text in the stock tables: odd bytes, long texts, damage and deleted accounts.
#include "base/clock.h"
#include "base/text.h"
#include "support/catch.h"
#include "support/researcher.h"
#include "support/working_project.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(WorkingProject, "bytes go in and come out as with the stock programs",
                 "[stored_text]") {
  struct Case {
    std::string charset;
    std::string trickle;
    std::string name;
  };
  const std::string bytes = "A\xCE\xBCm\xE9n\xF0\x9F\x99\x82z";
  const Case it = GENERATE_COPY(
      Case{"latin1", bytes, bytes},
      Case{"utf8mb4", "A\xCE\xBCm&#233;n\xF0\x9F\x99\x82z", "A\xCE\xBCm?n\xF0\x9F\x99\x82z"},
      Case{"utf8mb3", "A\xCE\xBCm&#233;n&#240;&#159;&#153;&#130;z", "A\xCE\xBCm?n?z"});
  for (const char* table : {"user", "team", "host", "app", "msg_from_host", "msg_to_host"})
    execute(fmt::format("ALTER TABLE {} CONVERT TO CHARACTER SET {}", table, it.charset));
  configure("<msg_to_host/>");
  execute("UPDATE user SET name = UNHEX('5A6FC3AB')");
  execute("UPDATE app SET user_friendly_name = UNHEX('CEBC')");
  execute("INSERT INTO msg_to_host (hostid, xml) VALUES (1, UNHEX('3C783ECEBC3C2F783E'))");
  computer.name = computer.model = computer.os_version = bytes;
  computer.extra_xml = "<msg_from_host><variety>v</variety>" + bytes + "</msg_from_host>";

  const fleet::Reply reply = call(computer);

  CHECK(reply["user_name"].text() == "Zo\xC3\xAB");
  CHECK(reply["app"]["user_friendly_name"].text() == "\xCE\xBC");
  CHECK(reply["x"].text() == "\xCE\xBC");
  CHECK(query<std::string>("SELECT xml FROM msg_from_host") == it.trickle);
  for (const std::string column : {"domain_name", "p_model", "os_version"})
    CHECK(query<std::string>("SELECT " + column + " FROM host") == it.name);
  CHECK_THAT(allot({"hosts", "a\xCE\xBC"}).output, Has("1 host"));

  computer.id = 0;
  call(computer);
  CHECK(computer.id == 1);
}

TEST_CASE_METHOD(WorkingProject, "text that a decision reads is whole, or is refused",
                 "[stored_text]") {
  define_classes(plan_class("new",
                            "<cpu_feature>last</cpu_feature><cpu_model_regex>end$</cpu_model_regex>"
                            "<min_libc_version>230</min_libc_version>"));
  add_version("new");
  execute("UPDATE app_version SET deprecated = 1 WHERE id = 1");
  computer.features = std::string(20'000, 'x') + " last";
  computer.model = std::string(1000, 'x') + "end";
  computer.os_version.insert(0, std::string(1000, 'x'));
  CHECK(call(computer).tasks().size() == 1);

  (GENERATE(true, false) ? computer.features : computer.model) += std::string(100'000, 'x');
  CHECK_THAT(call(computer).messages(), Has("it has over"));
}

TEST_CASE_METHOD(Researcher, "a damaged job is set aside, and the reply has others",
                 "[stored_text]") {
  const std::string damage =
      GENERATE("workunit SET xml_doc = LEFT(xml_doc, 30)",
               "workunit SET xml_doc = CONCAT(xml_doc, '</scheduler_reply>')",
               "workunit SET xml_doc = CONCAT(CHAR(0), xml_doc)",
               "result SET xml_doc_in = '<result><file_ref>'");
  configure("<resend_lost_results/>");
  types("submit app --batch b --count 3 --runtime 1s --output out");
  Volunteer host = new_volunteer(true);
  if (GENERATE(true, false)) {
    fetch(host);
    host.computer.tasks.clear();
  }
  execute("UPDATE " + damage + " WHERE id = 1");

  CHECK(work(host) == 2);
  CHECK(host.reply.is_whole());
  CHECK((json("status b")["done"] == 2 && json("status b")["failed"] == 1));
  CHECK_THAT(allot("check").output, Has("1 job failed unsent") && Has("xml_doc"));
  types("delete b --yes");
  CHECK_THAT(allot("check").output, !Has("failed unsent"));
}

TEST_CASE_METHOD(WorkingProject, "a damaged version or message spoils no reply", "[stored_text]") {
  configure("<msg_to_host/>");
  add_version("sse3");
  execute("UPDATE app_version SET xml_doc = LEFT(xml_doc, 200) WHERE id = 2");
  execute("INSERT INTO msg_to_host (hostid, xml) VALUES (1, '<trickle_down>')");
  const fleet::Reply reply = call(computer);
  CHECK((reply.is_whole() && reply.tasks().size() == 1));
  CHECK_THAT(allot({"check"}).output, Has("app 1.00 sse3 cannot be sent: app_version.xml_doc"));
}

TEST_CASE_METHOD(Researcher, "a row that cannot be read or advanced holds up no other",
                 "[stored_text]") {
  types("submit app --batch b --count 3 --runtime 1s --output out");
  Volunteer host = new_volunteer(true);
  fetch(host);
  deliver(host, "right");
  SECTION("its query fails") {
    execute("ALTER TABLE allot_job MODIFY cpus BIGINT NOT NULL");
    execute("UPDATE allot_job SET cpus = 9e18 WHERE id = 1");
  }
  SECTION("it asks for no end of results") {
    execute("UPDATE workunit SET target_nresults = 2e9, max_total_results = 2e9 WHERE id = 1");
  }
  settle();
  CHECK(query("SELECT COUNT(*) FROM workunit WHERE assimilate_state = 2") == 2);
  CHECK_THAT(allot("check").output, Has("1 job cannot end"));
}

TEST_CASE_METHOD(WorkingProject, "a deleted account's computers are forgotten", "[stored_text]") {
  fleet::Computer other = new_computer();
  call(computer);
  call(other);
  REQUIRE_THAT(allot({"explain", "--host", "1"}).output, Has(computer.name));
  configure(GENERATE("", "<allot_record_decisions>0</allot_record_decisions>"));
  if (GENERATE(true, false)) {
    execute("CREATE TABLE host_deleted (hostid INT PRIMARY KEY) SELECT 1 hostid");
    execute(
        "REPLACE INTO allot_state VALUES ('swept:allot_request', 1), ('swept:allot_contact', 1)");
  } else {
    execute("DELETE FROM allot_state WHERE name LIKE 'swept:%'");
  }
  SECTION("when it is obfuscated") {
    execute("UPDATE user SET authenticator = 'deleted_1_a', name = 'deleted' WHERE id = 1");
    execute("UPDATE host SET domain_name = 'deleted' WHERE id = 1");
  }
  SECTION("when it is wiped") {
    execute("DELETE FROM user WHERE id = 1");
    execute("DELETE FROM host WHERE id = 1");
  }

  CHECK_THAT(allot({"explain", "--host", "1"}).output, !Has(computer.name));
  run_work(daemons::periodic_work, later(current_time(), Seconds{11}));
  for (const std::string table : {"allot_request", "allot_contact"})
    CHECK(query<std::string>("SELECT GROUP_CONCAT(DISTINCT host_id) FROM " + table) == "2");
}

TEST_CASE_METHOD(WorkingProject, "what the stock programs store, and a client reads, is no damage",
                 "[stored_text]") {
  configure("<msg_to_host/>");
  execute(
      "UPDATE result SET xml_doc_in = CONCAT('1.0\"?>\n<!-- <result> --><output_template>', "
      "xml_doc_in)");
  execute(
      "UPDATE workunit SET xml_doc = REPLACE(xml_doc, '</workunit>', '<command_line>a<b "
      "<c></command_line></workunit>')");
  execute(
      "INSERT INTO msg_to_host (hostid, xml) VALUES (1, '<trickle_down>if a<b then "
      "<br></trickle_down>')");
  execute("ALTER TABLE user CONVERT TO CHARACTER SET latin1");
  execute("UPDATE user SET name = _utf8mb4'Jos\xC3\xA9'");
  CHECK_THAT(post(computer.request()).text(),
             Has("job_1_0") && Has("if a<b then") && Has("Jos\xC3\xA9"));
}

}  // namespace
}  // namespace allot::test
