// Everything in a request but the choice of work, against a real database.
#include "base/digest.h"
#include "base/text.h"
#include "db/core/schema.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/live_project.h"

namespace allot::test {
namespace {

using Names = std::vector<std::string>;

// A host that has called once, and holds job_1_0 since an hour ago.
struct Working : LiveProject {
  Working() {
    add_version();
    submit(5);
    call(computer);
    execute("UPDATE result SET sent_time = sent_time - 3600 WHERE id = 1");
    computer.seconds = 0;
  }

  template <class T = double>
  T result(const std::string& expression) {
    return query<T>("SELECT " + expression + " FROM result WHERE id = 1");
  }

  fleet::Computer computer = new_computer();
};

TEST_CASE_METHOD(LiveProject, "a first contact makes a host, and is told its id once", "[rpc]") {
  execute("DROP TABLE allot_state, allot_queue, allot_kind, allot_runtime, allot_vote");
  fleet::Computer computer = new_computer();
  execute("UPDATE user SET venue = 'home', name = 'Ann & <Bob>', teamid = 1");
  execute("INSERT INTO team (name) VALUES ('The <Team>')");
  computer.model = "It's \\ \xff caf\xc3\xa9";
  computer.gpus_xml = nvidia().xml();

  const fleet::Reply reply = call(computer);

  CHECK(reply["hostid"].number() == 1);
  CHECK(reply["host_venue"].text() == "home");
  CHECK(reply["user_name"].text() == "Ann & <Bob>");
  CHECK(reply["team_name"].text() == "The <Team>");
  CHECK(reply["email_hash"].text() == md5_hex("user1@example.org"));
  CHECK(reply["code_sign_key"].text() == trim(read_file(folder() / "keys/code_sign_public")));
  CHECK(reply.messages() == "No tasks available.\n");
  CHECK(query<std::string>(
            "SELECT CONCAT_WS(' ', p_ncpus, p_ngpus, external_ip_addr, p_model) FROM host") ==
        "4 1 198.51.100.7 It's \\ ? café");
  CHECK(query<std::string>("SELECT host_cpid FROM host") ==
        md5_hex(md5_hex(computer.name) + "user1@example.org"));
  CHECK(query<std::string>(
            "SELECT JSON_VALUE(CONVERT(misc USING utf8mb4), '$.gpus[0].type') FROM host") ==
        "nvidia");

  const fleet::Reply second = call(computer);
  CHECK_FALSE(second["hostid"]);
  CHECK_FALSE(second["code_sign_key"]);
  CHECK(query("SELECT nsame_ip_addr FROM host") == 2);

  computer.id = 0;  // Its odd model must not make it look like another computer.
  CHECK(call(computer)["hostid"].number() == 1);
}

TEST_CASE_METHOD(Working, "a host is found again", "[rpc]") {
  execute("UPDATE host SET rpc_seqno = 5");
  SECTION("after a detach, by its cross-project id, and its tasks are ended") {
    computer.id = 0;
    computer.tasks.clear();
    computer.memory *= 2;
    CHECK(call(computer)["hostid"].number() == 1);
    CHECK(result<std::string>("CONCAT(server_state, outcome)") == "57");
    CHECK(query("SELECT rpc_seqno FROM host") == 0);
  }
  SECTION("after a restore from backup, by its description, and its tasks are kept") {
    CHECK(call(computer)["hostid"].number() == 1);
    CHECK(result("server_state") == 4);
  }
  SECTION("after a merge, as its successor") {
    execute("INSERT INTO host (id, userid, rpc_seqno) VALUES (7, 1, 50)");
    execute("UPDATE host SET userid = 0, rpc_seqno = 7 WHERE id = 1");
    CHECK(call(computer)["hostid"].number() == 7);
    CHECK_FALSE(call(computer)["hostid"]);
  }
  SECTION("but a copy of its folder on another computer is a new host") {
    computer.memory *= 2;
    CHECK(call(computer)["hostid"].number() == 2);
  }
  SECTION("but never by another account") {
    computer.sequence = 9;
    computer.key = new_computer().key;
    computer.finish_all();
    const fleet::Reply reply = call(computer);
    CHECK(reply["hostid"].number() == 2);
    CHECK(reply.acknowledged() == Names{"job_1_0"});
    CHECK(result("server_state") == 4);
  }
}

TEST_CASE_METHOD(Working, "a report leaves the rows as the stock daemons expect", "[rpc]") {
  execute("UPDATE host_app_version SET max_jobs_per_day = 100, consecutive_valid = 5, et_n = 3");
  const std::string state =
      "CONCAT_WS(' ', server_state, outcome, validate_state, client_state, exit_status)";
  const std::string standing =
      "SELECT CONCAT_WS(' ', max_jobs_per_day, consecutive_valid, et_n) FROM host_app_version";
  const auto [status, elapsed, expected_state, expected_host_version] =
      GENERATE(table<int, double, std::string, std::string>({
          {0, 100, "5 1 0 5 0", "200 5 3"},
          {3, 100, "5 3 2 3 3", "99 0 3"},
          {202, 1e6, "5 3 2 3 202", "100 5 3"},
      }));
  const std::string output("it's <b> \\ \0 \xff", 14);
  computer.finish_all(status, elapsed);
  computer.finished[0].stderr_text = output;
  const std::string request = computer.request();

  for (int time = 0; time < 2; ++time) {
    CHECK(post(request).acknowledged() == Names{"job_1_0"});
    CHECK(result<std::string>(state) == expected_state);
    CHECK(query<std::string>(standing) == expected_host_version);
  }
  CHECK(result("elapsed_time") == std::min(elapsed, result("received_time - sent_time")));
  CHECK(result("app_version_num") == 100);
  CHECK(contains(result<std::string>("stderr_out"), output));
  CHECK(contains(result<std::string>("xml_doc_out"), "job_1_0_r1_0") == (status == 0));
  CHECK(query("SELECT transition_time FROM workunit WHERE id = 1") == result("received_time"));
}

TEST_CASE_METHOD(Working, "a result is recorded whatever words its name contains", "[rpc]") {
  const std::string name =
      GENERATE("upload_x_0", "a_download_0", "it's;-- DROP \\_0", "R&D<1>_0", "naïve_0");
  database().execute(db::Sql("UPDATE result SET name = {} WHERE id = 1", name));
  computer.tasks = {name};
  computer.finish_all();

  CHECK(call(computer).acknowledged() == Names{name});
  CHECK(result("outcome") == 1);
}

TEST_CASE_METHOD(Working, "which reports are stored", "[rpc]") {
  const auto [change, name, outcome] = GENERATE(table<std::string, std::string, double>({
      {"server_state = 5, outcome = 4", "job_1_0", 1},  // Late, but it may still count.
      {"server_state = 5, outcome = 7, received_time = 9", "job_1_0", 1},  // Taken for detached.
      {"hostid = 2", "job_1_0", 1},  // From the user's other host.
      {"server_state = 5, outcome = 5", "job_1_0", 5},
      {"server_state = 2", "job_1_0", 0},
      {"id = 1", "JOB_1_0", 0},
      {"id = 1", "no such \xff\xf0\x9f\x98\x80 result", 0},
  }));
  execute("INSERT INTO host (id, userid) VALUES (2, 1)");
  execute("UPDATE result SET " + change + " WHERE id = 1");
  computer.finished = {{name}, {name}};

  CHECK(call(computer).acknowledged() == Names{name, name});
  CHECK(result("outcome") == outcome);
}

TEST_CASE_METHOD(Working, "thousands of reports are stored at once", "[rpc]") {
  submit(3000, "many");
  execute("UPDATE result SET server_state = 4, hostid = 1, userid = 1 WHERE id > 5");
  for (int i = 1; i <= 3000; ++i) {
    computer.finished.push_back({fmt::format("many_{}_0", i), 0, 1.0 * i, std::string(2000, '.')});
  }

  CHECK(call(computer).acknowledged().size() == 3000);
  CHECK(query("SELECT COUNT(*) FROM result WHERE outcome = 1 AND elapsed_time = id - 5") == 3000);
}

TEST_CASE_METHOD(Working, "a trickle message is acknowledged once it is stored", "[rpc]") {
  computer.extra_xml =
      "<msg_from_host>\n<variety>progress</variety>\n<f>0.25</f>\n</msg_from_host>";

  CHECK(call(computer)["message_ack"]);
  CHECK(query<std::string>("SELECT CONCAT(hostid, variety, xml) FROM msg_from_host") ==
        "1progress\n<f>0.25</f>\n");
}

TEST_CASE_METHOD(Working, "preferences travel by age, and a weak key changes nothing", "[rpc]") {
  const auto preferences = [](int time) {
    return fmt::format("<global_preferences>\n<mod_time>{}</mod_time>\n</global_preferences>\n",
                       time);
  };
  const auto stored = [&] { return query<std::string>("SELECT global_prefs FROM user"); };
  database().execute(db::Sql("UPDATE user SET global_prefs = {}", preferences(2000)));
  CHECK(call(computer)["global_preferences"]["mod_time"].number() == 2000);

  const std::string strong = computer.key;
  computer.key = "1_" + md5_hex(strong + query<std::string>("SELECT passwd_hash FROM user"));
  computer.extra_xml = preferences(3000) + "<cross_project_id>abc</cross_project_id>" +
                       "<global_prefs_source_email_hash>" + md5_hex("user1@example.org") +
                       "</global_prefs_source_email_hash>";
  const fleet::Reply weak = call(computer);
  CHECK(weak["userid"].number() == 1);
  CHECK_FALSE(weak["global_preferences"]);
  CHECK_THAT(weak.text(), !Has(strong));
  CHECK(stored() == preferences(2000));

  computer.key = strong;
  CHECK(call(computer)["cross_project_id"].text() == "abc");
  CHECK(stored() == preferences(3000));
}

TEST_CASE_METHOD(Working, "the host's venue picks its project preferences", "[rpc]") {
  execute(
      "UPDATE user SET project_prefs = '<project_preferences><venue name=\"work\">"
      "<no_cpu>1</no_cpu></venue></project_preferences>'");
  computer.seconds = 1;
  CHECK(call(computer).tasks().size() == 1);

  execute("UPDATE host SET venue = 'work'");
  const fleet::Reply reply = call(computer);
  CHECK(reply["project_preferences"]["venue"]);
  CHECK_THAT(reply.messages(), Has("your project preferences turn off"));
}

TEST_CASE_METHOD(Working, "a replaced key needs the old key's word for it", "[rpc]") {
  computer.seconds = 1;
  computer.code_sign_key = "1024\nabcd\n.";
  const fleet::Reply refused = call(computer);
  CHECK(refused.tasks().empty());
  CHECK_THAT(refused.messages(), Has("changed its security key"));

  write_file(folder() / "keys/old_key_0", "1024\r\nabcd\r\n.\r\n");
  write_file(folder() / "keys/signature_stripped_0", "5ee1\n.\n");
  const fleet::Reply reply = call(computer);
  CHECK(reply.tasks().size() == 1);
  CHECK(reply["code_sign_key_signature"].text() == "5ee1\n.");
}

TEST_CASE_METHOD(Working, "a refused request gets a whole reply and acknowledges nothing",
                 "[rpc]") {
  const std::string key = computer.key;
  computer.finish_all();
  std::string body = computer.request();
  std::string message;
  std::string logged;
  SECTION("broken") {
    body.resize(body.size() - 10);
    message = "could not read the request";
    logged = "unreadable request";
  }
  SECTION("unknown key") {
    body = replace_all(body, key, GENERATE("", "' OR ''='", "1_0", "\xff"));
    message = "account key";
    logged = "unknown account key";
  }
  SECTION("banned") {
    execute("UPDATE host SET max_results_day = -1");
    message = "not accepting requests";
    logged = "banned";
  }
  SECTION("stopped") {
    write_file(folder() / "stop_sched", "");
    message = "maintenance";
  }
  SECTION("broken configuration") {
    write_file(folder() / "config.xml", "<boinc>\n<config>\n<a></b>");
    message = "configuration";
    logged = "[CRITICAL] config.xml:3: ";
  }
  SECTION("a write that fails after the report's") {
    execute("CREATE TRIGGER refuse BEFORE UPDATE ON host FOR EACH ROW SIGNAL SQLSTATE '45000'");
    message = "database";
    logged = "[CRITICAL] [HOST#1]";
  }
  SECTION("tables from a later release") {
    db::write_state(database(), "schema_version", 99);
    message = "database";
    logged = "version 99";
  }

  const fleet::Reply reply = post(body);

  CHECK(reply.is_whole());
  CHECK_THAT(reply.messages(), Has(message));
  CHECK(reply["request_delay"].number() >= 3600);
  CHECK(reply.acknowledged().empty());
  CHECK_FALSE(reply["host_venue"]);
  CHECK(result("server_state") == 4);
  CHECK_THAT(log(), Has(logged) && !Has(key));
}

TEST_CASE_METHOD(Working, "an unknown platform gets no work, and cannot forge a log line",
                 "[rpc]") {
  computer.platforms = {"vax&#10;forged"};
  computer.seconds = 1;
  computer.finish_all();
  configure("<debug_user_messages/>");

  const fleet::Reply reply = call(computer);

  CHECK(reply.tasks().empty());
  CHECK_THAT(reply.messages(), Has("doesn't support computers of type vax"));
  CHECK(reply["request_delay"].number() == 86400);
  CHECK(reply.acknowledged().size() == 1);
  CHECK(result("outcome") == 1);
  CHECK_THAT(log(), Has("vax?forged"));
}

TEST_CASE_METHOD(Working, "a server outlives its database, and loses no report", "[rpc]") {
  keep_scheduler();
  call(computer);
  computer.finish_all();

  stop_database();
  const fleet::Reply outage = call(computer);
  CHECK(outage["project_is_down"]);
  CHECK(outage["request_delay"].number() == 3600);
  CHECK(outage.acknowledged().empty());
  CHECK_THAT(log(), !Has("pass'word"));

  start_database();
  CHECK(call(computer).acknowledged() == Names{"job_1_0"});

  stop_database();
  start_database();
  CHECK_FALSE(call(computer)["project_is_down"]);
}

TEST_CASE_METHOD(Working, "a server follows edits, and keeps the last good settings", "[rpc]") {
  keep_scheduler();
  call(computer);
  configure("<next_rpc_delay>77</next_rpc_delay>\n<max_ncpus>many</max_ncpus>");
  CHECK(call(computer)["next_rpc_delay"].number() == 77);
  CHECK(Pattern("config.xml:[0-9]+: <max_ncpus> must be a whole number").found_in(log()));

  configure("<unclosed>");
  CHECK(call(computer)["next_rpc_delay"].number() == 77);
  CHECK_THAT(log(), Has("keeping the last good settings"));
}

TEST_CASE_METHOD(Working, "an older database, without host.misc and in Latin-1, is served",
                 "[rpc]") {
  execute("ALTER TABLE host DROP misc, CONVERT TO CHARACTER SET latin1");
  execute("ALTER TABLE result CONVERT TO CHARACTER SET latin1");
  computer.id = 0;
  computer.name = "\xf0\x9f\x98\x80";
  computer.finished = {{"job_1_0"}, {"\xf0\x9f\x98\x80"}};

  CHECK(call(computer).acknowledged().size() == 2);
  CHECK(result("outcome") == 1);
}

TEST_CASE_METHOD(LiveProject, "debug options decide what is logged", "[rpc]") {
  const auto [option, phrase] = GENERATE(table<std::string, std::string>({
      {"debug_send", "[send] CPU: req"},
      {"debug_send_job", "Sending [RESULT#2"},
      {"debug_version_select", "[version] Best version"},
      {"debug_handle_results", "[handle] "},
      {"debug_quota", "[quota] "},
      {"debug_prefs", "[prefs] "},
  }));
  configure(
      "<debug_send>0</debug_send><debug_version_select>0</debug_version_select>"
      "<debug_handle_results>0</debug_handle_results><sched_debug_level>1</sched_debug_level>");
  add_version();
  submit(2);
  fleet::Computer computer = new_computer();
  call(computer);
  CHECK(log().empty());

  configure("<" + option + "/>");
  computer.finish_all();
  call(computer);
  CHECK_THAT(log(), Has(phrase));
}

}  // namespace
}  // namespace allot::test
