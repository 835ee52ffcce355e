// What a volunteer meets on the way in, and what the admin can do about an account.
#include <future>
#include <regex>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/text.h"
#include "daemons/periodic_tasks.h"
#include "project/accounts/limits.h"
#include "support/catch.h"
#include "support/posted.h"
#include "support/workshop.h"

namespace allot::test {
namespace {

struct Lobby : Workshop {
  // From a new server each time, as under CGI.
  [[nodiscard]] http::Response page(const std::string& name, const http::Form& query = {},
                                    const std::string& address = "192.0.2.1") const {
    server::Instance server(folder(), rpc::Lifetime::one_request);
    const std::string text = http::encode_form(query);
    return respond(server, {{"REQUEST_METHOD", "GET"},
                            {"REQUEST_URI", "/example/" + name + (text.empty() ? "" : "?") + text},
                            {"QUERY_STRING", text},
                            {"REMOTE_ADDR", address}});
  }

  [[nodiscard]] std::string sign_up(const std::string& email, http::Form fields = {},
                                    const std::string& address = "192.0.2.1") const {
    fields.insert(
        {{"email_addr", email}, {"passwd_hash", md5_hex("right" + email)}, {"user_name", "user"}});
    return page("create_account.php", fields, address).body;
  }

  [[nodiscard]] std::string log_in(const std::string& email, const std::string& password,
                                   const std::string& address = "192.0.2.1") const {
    return page("lookup_account.php",
                {{"email_addr", email}, {"passwd_hash", md5_hex(password + email)}}, address)
        .body;
  }

  static std::string key_in(const std::string& reply) {
    return xml::Document(reply).top()["account_out"]["authenticator"].text();
  }

  void let_pass(int seconds) {
    execute(fmt::format("UPDATE allot_allowance SET rested = rested - {}", seconds));
  }

  // Every cell of every table.
  std::string everything() {
    std::string all;
    for (const std::string& source :
         database().column<std::string>(db::Sql("SELECT CONCAT('`', column_name, '` FROM `', "
                                                "table_name, '`') FROM information_schema.columns"
                                                " WHERE table_schema = DATABASE() AND data_type "
                                                "REGEXP _utf8mb4'char|text|blob|binary'"))) {
      for (const std::string& cell :
           database().column<std::string>(db::Sql::trusted("SELECT " + source)))
        all += cell + '\n';
    }
    return all;
  }
};

TEST_CASE_METHOD(Lobby, "whatever a computer's login name is, its volunteer can sign up",
                 "[joining]") {
  int count = 0;
  const auto stored_for = [&](const std::string& name) {
    const std::string key =
        key_in(sign_up(fmt::format("{}@example.org", ++count), {{"user_name", name}}));
    REQUIRE(key.size() == 32);
    return query<std::string>("SELECT name FROM user WHERE authenticator = '" + key + "'");
  };

  for (const char* name : {"user", "Sean O'Brien", "12345", "Zoë 李"})
    CHECK(stored_for(name) == name);
  for (const char* name : {"user", "USER", "user"})
    CHECK(std::regex_match(stored_for(name), std::regex(name + std::string(" [0-9]+"))));
  CHECK(stored_for("") == "Volunteer");
  CHECK(stored_for("<b>R&D</b>\n\"x\"") == "b R D /b x");
  CHECK(stored_for("a' onclick='f()") == "a’ onclick=’f()");
  CHECK(stored_for("caf\xE9") == "caf?");
  CHECK(stored_for(std::string(400, 'n')).size() == 170);
  CHECK(stored_for(std::string(400, 'n')).size() > 170);
  CHECK(stored_for("email_addr'") != stored_for("email_addr'"));
}

TEST_CASE_METHOD(Lobby, "the pages that the Manager opens are there, and give no secret away",
                 "[joining]") {
  const std::string key = key_in(sign_up("a@example.org"));
  REQUIRE(key_in(log_in("a@example.org", "right")) == key);
  CHECK_THAT(log_in("a@example.org", "wrong"), Has("-206"));

  for (const bool is_down : {false, true}) {
    if (is_down) configure("<db_host>" + (folder() / "no.sock").string() + "</db_host>");
    const http::Response welcome = page("account_finish.php", {{"auth", key}});
    CHECK(welcome.status == 200);
    CHECK_THAT(welcome.headers + welcome.body, Has("Welcome to Test") && !Has(key) &&
                                                   Has("Referrer-Policy: no-referrer") &&
                                                   Has("Cache-Control: no-store"));
    CHECK_THAT(page("get_passwd.php").body, Has("the key as the password"));
    CHECK_THAT(page("login_token_lookup.php", {{"token", key}}).body, Has("<error_num>-136"));
    CHECK(contains(log_in("a@example.org", key), "<error_num>-183") == is_down);
  }

  CHECK_THAT(log(), Has("[IP 192.0.2.1] made the account [USER#1]") &&
                        Has("wrong password for [USER#1]") && !Has(key) && !Has("a@example.org"));
  for (const std::string& password : {std::string("right"), std::string("wrong"), key})
    CHECK_THAT(log(), !Has(md5_hex(password + "a@example.org")));
}

TEST_CASE_METHOD(Lobby, "the terms of use reach the Manager as they were written", "[joining]") {
  const auto terms_for = [&](const std::string& text) {
    write_file(folder() / "terms_of_use.txt", text);
    const std::string reply = page("get_project_config.php").body;
    CHECK_FALSE(xml::Document(reply).error());
    const std::string_view rest = after(reply, "<terms_of_use>");
    return std::string(trim(rest.substr(0, rest.find("</terms_of_use>"))));
  };

  CHECK(terms_for("Don't cheat.\n\nBe kind, Zoë.\n") == "Don't cheat.\n\nBe kind, Zoë.");
  CHECK(terms_for("\xEF\xBB\xBF\r\nDon't cheat.\r\n\r\nBe kind, Zoë.\r\n") ==
        "Don't cheat.\n\nBe kind, Zoë.");
  CHECK(terms_for("R&D <a@b>\nend") == "R&amp;amp;D &amp;lt;a@b&amp;gt;&lt;br&gt;\nend&lt;br&gt;");
  const std::string cut = terms_for(std::string(100'000, '&'));
  CHECK(cut.size() < 65'000);
  CHECK_THAT(cut, Has("go on at http://127.0.0.1/example/"));

  configure("<allot_web_server>nginx</allot_web_server>");
  CHECK(terms_for("Zo\xEB").empty());
  CHECK_THAT(sign_up("a@example.org"), Has("cannot show its terms"));
  CHECK_THAT(allot("check").output, Has("terms_of_use.txt") && Has("not text in UTF-8"));
}

TEST_CASE_METHOD(Lobby, "consent is recorded, also where the stock pages look for it",
                 "[joining]") {
  write_file(folder() / "terms_of_use.txt", "Be kind.");
  const http::Form consent{{"consent_flag", "1"}, {"source", "BOINC Manager"}};
  REQUIRE_FALSE(key_in(sign_up("silent@example.org")).empty());
  REQUIRE_FALSE(key_in(sign_up("early@example.org", consent)).empty());
  execute("CREATE TABLE consent_type (id INT, shortname VARCHAR(191), enabled INT)");
  execute("INSERT INTO consent_type VALUES (6, 'STATSEXPORT', 1), (7, 'ENROLL', 1)");
  execute(
      "CREATE TABLE consent (userid INT, consent_type_id INT, consent_time INT, consent_flag INT,"
      " consent_not_required INT, source VARCHAR(255))");
  configure("<account_creation_rpc_require_consent/>");

  CHECK_THAT(sign_up("late@example.org"), Has("-242"));
  REQUIRE_FALSE(key_in(sign_up("late@example.org", consent)).empty());

  CHECK(query<std::string>(
            "SELECT GROUP_CONCAT(CONCAT_WS(' ', email_addr, consent_type_id, consent_flag,"
            " consent_not_required, source)) FROM consent JOIN user ON id = userid") ==
        "late@example.org 7 1 0 BOINC Manager");
  CHECK(query("SELECT COUNT(*) FROM allot_consent WHERE terms = '" + md5_hex("Be kind.") + "'") ==
        2);
  const auto users = nlohmann::json::parse(types("--json user list"))["users"];
  REQUIRE(users.size() == 3);
  CHECK((users[0]["consented"].is_null() && users[1]["consented"] == users[1]["created"]));
  CHECK_THAT(types("user list LATE"), Has("late@example.org") && !Has("early@"));
}

TEST_CASE("an IPv6 network is limited as one address", "[joining]") {
  CHECK(project::network_of("2001:db8:1:2:aaaa::1") == "2001:db8:1:2::/64");
  CHECK(project::network_of("2001:DB8:1:2::ffff%eth0") == "2001:db8:1:2::/64");
  CHECK(project::network_of("::ffff:192.0.2.7") == "192.0.2.7");
  CHECK(project::network_of("192.0.2.7") == "192.0.2.7");
}

TEST_CASE_METHOD(Lobby, "a class signs up at once, and a flood from its network is stopped",
                 "[joining]") {
  configure("<allot_new_accounts>12</allot_new_accounts>");
  server::Instance first(folder(), rpc::Lifetime::many_requests, 64);
  server::Instance second(folder(), rpc::Lifetime::many_requests, 64);
  std::vector<std::future<std::string>> replies;
  replies.reserve(30);
  for (int i = 0; i < 30; ++i) {
    replies.push_back(std::async(std::launch::async, [&, i] {
      return respond(i % 2 == 0 ? first : second,
                     {{"REQUEST_METHOD", "GET"},
                      {"REQUEST_URI", "/example/create_account.php"},
                      {"QUERY_STRING",
                       fmt::format("email_addr={}@a.org&user_name=user&passwd_hash={:032}", i, i)},
                      {"REMOTE_ADDR", fmt::format("2001:db8::{}", i)}})
          .body;
    }));
  }

  int refused = 0;
  for (auto& reply : replies) refused += contains(reply.get(), "Too many accounts") ? 1 : 0;
  CHECK(refused == 18);
  CHECK(query("SELECT COUNT(*) FROM user") == 12);
  CHECK_THAT(log(), Has("[WARNING]") && Has("allot_new_accounts lets it try again in"));
  CHECK_THAT(sign_up("other@a.org", {}, "2001:db8:0:1::1"), Has("<authenticator>"));
  let_pass(300);
  CHECK_THAT(sign_up("late@a.org", {}, "2001:db8::1"), Has("<authenticator>"));
}

TEST_CASE_METHOD(Lobby, "wrong passwords are limited by address, by either call", "[joining]") {
  configure("<allot_wrong_passwords>4</allot_wrong_passwords>");
  for (const char* email : {"a@a.org", "b@a.org"})
    REQUIRE_THAT(sign_up(email), Has("<authenticator>"));
  for (int i = 0; i < 2; ++i) {
    CHECK_THAT(log_in("a@a.org", "right"), Has("<authenticator>"));
    CHECK_THAT(log_in("a@a.org", "wrong"), Has("The password is wrong"));
    CHECK_THAT(sign_up("b@a.org", {{"passwd_hash", md5_hex("")}}), Has("another password"));
  }

  const std::string logged = log();
  CHECK_THAT(logged, Has("allot_wrong_passwords lets it try again"));
  CHECK_THAT(log_in("a@a.org", "right"), Has("too many wrong passwords. Try again in"));
  CHECK_THAT(sign_up("b@a.org"), Has("too many wrong passwords"));
  CHECK(log() == logged);
  CHECK_THAT(log_in("a@a.org", "right", "192.0.2.2"), Has("<authenticator>"));
  let_pass(900);
  CHECK_THAT(log_in("a@a.org", "right"), Has("<authenticator>"));
  run_work(daemons::periodic_work, later(current_time(), one_day));
  CHECK(query("SELECT COUNT(*) FROM allot_allowance") == 0);
}

TEST_CASE_METHOD(Lobby, "right passwords are limited too, ten times less", "[joining]") {
  configure("<allot_wrong_passwords>1</allot_wrong_passwords>");
  REQUIRE_THAT(sign_up("a@a.org"), Has("<authenticator>"));
  for (int i = 0; i < 10; ++i) REQUIRE_THAT(log_in("a@a.org", "right"), Has("<authenticator>"));

  CHECK_THAT(log(), Has("gave the right password for [USER#1]; allot_wrong_passwords lets it"));
  CHECK_THAT(log_in("a@a.org", "right"), Has("too many log-ins"));
  CHECK_THAT(log_in("a@a.org", "right", "192.0.2.2"), Has("<authenticator>"));
}

TEST_CASE_METHOD(Lobby, "guesses at an account keep out neither its owner nor a classmate",
                 "[joining]") {
  for (const char* email : {"a@a.org", "b@a.org"})
    REQUIRE_THAT(sign_up(email), Has("<authenticator>"));
  for (int i = 0; i < 10; ++i) CHECK_THAT(log_in("a@a.org", "wrong"), Has("-206"));

  CHECK_THAT(log_in("a@a.org", "wrong"), Has("too many"));
  CHECK_THAT(log_in("a@a.org", "wrong", "192.0.2.2"), Has("-206"));
  CHECK_THAT(log_in("a@a.org", "wrong", "192.0.2.2"), Has("too many"));
  CHECK_THAT(log_in("a@a.org", "right", "192.0.2.3"), Has("<authenticator>"));
  CHECK_THAT(log_in("b@a.org", "right"), Has("<authenticator>"));
}

TEST_CASE_METHOD(Lobby, "invented hosts are limited by account and by address", "[joining]") {
  configure("<allot_new_hosts>3</allot_new_hosts>");
  keep_scheduler();
  int invented = 0;
  const auto admitted_of = [&](const Volunteer& volunteer, int hosts) {
    int admitted = 0;
    for (int i = 0; i < hosts; ++i) {
      fleet::Computer another{.key = volunteer.computer.key,
                              .name = fmt::format("host{}", ++invented)};
      const fleet::Reply reply = call(another);
      CHECK((another.id == 0) == contains(reply.messages(), "Too many new computers"));
      admitted += another.id != 0 ? 1 : 0;
    }
    return admitted;
  };
  Volunteer greedy = new_volunteer();
  call(greedy.computer);

  CHECK(admitted_of(greedy, 9) == 4);
  CHECK(query("SELECT COUNT(*) FROM host") == 5);
  CHECK_THAT(log(), Has("has passed allot_new_hosts"));
  CHECK(admitted_of(new_volunteer(), 4) == 2);
  CHECK(admitted_of(new_volunteer(true), 9) == 9);
  greedy.computer.id = 0;
  call(greedy.computer);
  CHECK(greedy.computer.id == 1);
  execute("DELETE FROM allot_allowance WHERE user_id = 0");
  CHECK(admitted_of(greedy, 1) == 0);
  let_pass(86400);
  CHECK(admitted_of(greedy, 9) == 3);
}

TEST_CASE_METHOD(Lobby, "an account's failed tasks are limited, whichever of its hosts has them",
                 "[joining]") {
  configure("<allot_failed_tasks>10</allot_failed_tasks>");
  types("submit app --batch b --count 12 --quorum 1 --output out");
  Volunteer first = new_volunteer();
  Volunteer second = second_host_of(first);
  REQUIRE(fetch(first) == 12);
  // An error, or a success whose output never came.
  report(first, "", GENERATE(1, 0));
  settle();

  CHECK(fetch(second) == 0);
  CHECK_THAT(second.reply.messages(), Has("too many of this account's tasks have failed"));
  SECTION("until some time has passed") { let_pass(86400 / 3); }
  SECTION("but not on a host that runs the version well") {
    execute(
        "REPLACE INTO host_app_version (host_id, app_version_id, consecutive_valid) VALUES (2, 1, "
        "1)");
  }
  SECTION("nor for another account") { second = new_volunteer(); }
  CHECK(fetch(second) == 12);
}

TEST_CASE_METHOD(Lobby, "junk that passes for valid does not lift the limit on a new account",
                 "[joining]") {
  configure("<allot_new_account_tasks>3</allot_new_account_tasks>");
  types("submit app --batch b --count 120 --quorum 1 --output out");
  Volunteer forger = take_jobs("junk");
  report(forger, "junk");
  settle();
  REQUIRE(query("SELECT COUNT(*) FROM result WHERE validate_state = 1") == 3);
  REQUIRE(query("SELECT total_credit FROM user") > 0);
  run_work(daemons::periodic_work, later(current_time(), 2 * one_day));

  CHECK(fetch(forger) == 3);

  execute(
      "UPDATE result SET userid = 1, server_state = 5, outcome = 1, validate_state = 1 WHERE id > "
      "23");
  CHECK_THAT(run_work(daemons::periodic_work, later(current_time(), 3 * one_day)),
             Has("has proved itself"));
  CHECK(fetch(forger) == 17);
}

TEST_CASE_METHOD(Lobby, "an account that an earlier release had freed stays free", "[joining]") {
  configure("<allot_new_account_tasks>3</allot_new_account_tasks>");
  types("submit app --batch b --count 20 --quorum 1 --output out");
  Volunteer old = take_jobs("");
  const bool had_credit = GENERATE(false, true);
  if (had_credit) execute("UPDATE user SET total_credit = 1");
  execute(
      "DROP TABLE allot_allowance, allot_proven, allot_consent, allot_archive, allot_spare_file");
  execute("UPDATE allot_state SET value = 11 WHERE name = 'schema_version'");

  CHECK(fetch(old) == (had_credit ? 17 : 0));
}

TEST_CASE_METHOD(Lobby, "a new key ends the old one and the password", "[joining]") {
  fleet::Computer computer{.key = key_in(sign_up("a@a.org"))};
  call(computer);
  CHECK_THAT(allot("user reset-key b@a.org").output, Has("no account"));

  const std::string key(trim(types("user reset-key A@a.org")));

  CHECK_THAT(call(computer).messages(), Has("Invalid or missing account key"));
  CHECK_THAT(log_in("a@a.org", "right"), Has("-206"));
  CHECK_THAT(log_in("a@a.org", computer.key), Has("-206"));
  CHECK(key_in(log_in("a@a.org", key)) == key);
  computer.key = key;
  CHECK(call(computer)["userid"].text() == "1");
}

TEST_CASE_METHOD(Lobby, "deleting an account leaves nothing personal, and loses no work",
                 "[joining]") {
  write_file(folder() / "terms_of_use.txt", "Be kind.");
  Volunteer leaving{{.key = key_in(sign_up("private@a.org", {{"user_name", "private name"},
                                                             {"consent_flag", "1"},
                                                             {"source", "private source"}})),
                     .name = "private-computer"}};
  CHECK_THAT(log_in("private@a.org", "wrong"), Has("-206"));
  execute("CREATE TABLE profile (userid INT, response1 TEXT)");
  execute("INSERT INTO profile VALUES (1, 'private life'), (2, 'of somebody else')");
  const auto run_batch = [&](const std::string& options) {
    types("submit app --output out " + options);
    REQUIRE(fetch(leaving) == 1);
    deliver(leaving, "right");
    settle();
  };
  run_batch("--batch done --quorum 1");
  run_batch("--batch half --quorum 2");
  execute("UPDATE result SET stderr_out = '/home/private' WHERE batch = 1");
  execute("INSERT INTO host (userid, rpc_seqno, domain_name) VALUES (0, 1, 'private-merged')");
  types("submit app --output out --batch held --quorum 1");
  REQUIRE(fetch(leaving) == 1);
  REQUIRE_THAT(everything(),
               Has("private-computer") && Has("private source") && Has(leaving.computer.key));
  CHECK_THAT(allot("user delete private@a.org </dev/null").output, Has("nothing was deleted"));

  CHECK_THAT(types("user delete private@a.org --yes"), Has("2 hosts, and took back 1 task"));

  CHECK_THAT(everything(), !Has("private") && !Has(leaving.computer.key) && !Has("198.51.100.7") &&
                               Has("of somebody else"));
  CHECK_THAT(call(leaving.computer).messages(), Has("Invalid or missing account key"));
  settle();
  run_jobs("right");
  settle();
  for (const std::string batch : {"done", "half", "held"})
    CHECK_THAT(types(fmt::format("collect {0} {0} --timeout 0", batch)), Has("1 of 1 job done"));
  CHECK_THAT(sign_up("private@a.org"), Has("<authenticator>"));
}

constexpr const char* scheduler_link =
    "\n<link rel=\"boinc_scheduler\" href=\"http://127.0.0.1/example/cgi-bin/cgi\">\n";

TEST_CASE_METHOD(Lobby, "the master page tells what, how and how far, and follows its files",
                 "[joining]") {
  add_jobs(4);
  types("cancel b_0");
  CHECK_THAT(page("").body, Has(scheduler_link) && Has("boinc.berkeley.edu/download") &&
                                Has("(app)") && Has("new user") && Has("25% is finished") &&
                                Has("Linux, 64-bit x86"));

  write_file(folder() / "about.txt",
             "\xEF\xBB\xBFWe fold\r\n<scheduler>x</scheduler>\r\n \r\nSee https://a.org/?a&b.\r\n"
             "(Or\xC2\xA0https://a.org/x) https://a.org/A_(b).");
  configure("<long_name>R&amp;D</long_name><disable_account_creation/>");
  CHECK_THAT(page("").body,
             Has("<h1>R&amp;D</h1>") &&
                 Has("<p>We fold &lt;scheduler&gt;x&lt;/scheduler&gt; </p>") &&
                 Has("href='https://a.org/?a&amp;b'") && Has("href='https://a.org/x'") &&
                 Has("href='https://a.org/A_(b)'") && Has("no new accounts") && !Has("new user"));

  configure("<db_host>" + (folder() / "no.sock").string() + "</db_host>");
  const http::Response without_database = page("");
  CHECK(without_database.status == 200);
  CHECK_THAT(without_database.body, Has(scheduler_link) && Has("cannot be shown just now"));
  write_file(folder() / "config.xml", "<boinc>");
  CHECK(page("").status == 503);
}

TEST_CASE_METHOD(Lobby, "however many ask for the master page, the database is seldom read",
                 "[joining]") {
  server::Instance server(folder(), rpc::Lifetime::many_requests);
  const auto ask = [&] {
    return respond(server, {{"REQUEST_METHOD", "GET"}, {"REQUEST_URI", "/example/"}}).body;
  };
  const auto statements = [&] {
    double count = 0;
    database().each(db::Sql("SHOW GLOBAL STATUS LIKE 'Questions'"), [&](db::Row& row) {
      std::ignore = row.get<std::string>();
      count = to_number(row.get<std::string>()).value_or(0);
    });
    return count;
  };
  REQUIRE_THAT(ask(), Has("no work just now"));
  const double before = statements();

  for (int i = 0; i < 100; ++i) CHECK_THAT(ask(), Has("no work just now"));

  CHECK(statements() - before < 30);
}

TEST_CASE_METHOD(Lobby, "a master page that the admin has written stays", "[joining]") {
  const fs::path file = folder() / "html/index.html";
  std::string generated = read_file(file);
  if (GENERATE(false, true)) {
    generated = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>O'Hara's &amp; Co</title>
<!-- <scheduler>http://127.0.0.1:81/cgi-bin/cgi</scheduler> -->
<link rel="boinc_scheduler" href="http://127.0.0.1:81/cgi-bin/cgi">
</head>
<body>
<h1>O'Hara's &amp; Co</h1>
<p>This is a <a href="https://boinc.berkeley.edu/">BOINC</a> project. To take part, choose
<i>Add project</i> in the BOINC Manager and enter http://127.0.0.1:81/, or run:</p>
<pre>boinccmd --create_account http://127.0.0.1:81/ EMAIL PASSWORD NAME
boinccmd --project_attach http://127.0.0.1:81/ KEY</pre>
</body>
</html>
)";
  }
  configure("<long_name>Renamed</long_name>");
  TimePoint now = current_time();

  for (const auto& [part, edited] :
       {std::pair{"</body>", "<p>News</p></body>"}, std::pair{"<h1>", "<h1>Our "},
        std::pair{"cgi-bin/cgi", "other/cgi"}}) {
    const std::string own = replace_all(generated, part, edited);
    write_file(file, own);
    run_work(daemons::periodic_work, now += std::chrono::hours{1});
    CHECK(page("").body == own);
    CHECK(read_file(file) == own);
  }

  write_file(file, generated);
  CHECK_THAT(page("").body, Has("How to join"));
  run_work(daemons::periodic_work, now += std::chrono::hours{1});
  CHECK_THAT(read_file(file), Has("<h1>Renamed</h1>") && Has(scheduler_link));

  fs::remove(file);
  configure("<allot_web_server>private</allot_web_server>");
  run_work(daemons::periodic_work, now += std::chrono::hours{1});
  CHECK_THAT(read_file(file), Has(scheduler_link));
}

}  // namespace
}  // namespace allot::test
