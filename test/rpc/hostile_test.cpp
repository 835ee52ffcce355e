// What a host cannot do, whatever it sends.
#include <deque>

#include "base/digest.h"
#include "base/text.h"
#include "support/posted.h"
#include "support/servers/serving.h"
#include "wire/request.h"

namespace allot::test {
namespace {

struct Greedy : Serving {
  Greedy() {
    add_version();
    configure("<max_wus_to_send>0</max_wus_to_send><daily_result_quota>0</daily_result_quota>");
    computer.cpus = 60'000;
    computer.instances = 400;
  }

  fleet::Computer invent() {
    fleet::Computer another = computer;
    another.name = fmt::format("invented{}", ++invented);
    return another;
  }

  std::size_t fetch() {
    fleet::Computer another = invent();
    return call(another).tasks().size();
  }

  int invented = 0;
};

TEST_CASE_METHOD(Greedy, "an account without a valid result holds at most 1,000 tasks",
                 "[hostile]") {
  submit(2000);
  fleet::Computer first = invent();
  REQUIRE(call(first).tasks().size() == 400);
  CHECK(fetch() == 400);
  CHECK(fetch() == 200);
  fleet::Computer late = invent();
  CHECK_THAT(call(late).messages(), Has("limited to 1000 tasks until it has a record of valid"));
  fleet::Computer stranger = new_computer();
  CHECK(call(stranger).tasks().size() == 1);

  SECTION("a report makes room for one more") {
    first.finished = {{first.tasks.at(0)}};
    CHECK(call(first).tasks().size() == 1);
    CHECK(fetch() == 0);
  }
  SECTION("so does a time-out, but the late report does not as well") {
    execute("UPDATE result SET server_state = 5, outcome = 4 WHERE hostid = 1");
    CHECK(fetch() == 400);
    first.finish_all();
    CHECK(call(first).tasks().empty());
  }
  SECTION("its running figure may be thrown away") {
    execute("DELETE FROM allot_newcomer");
    CHECK(fetch() == 0);
  }
  SECTION("one valid result does not lift the limit") {
    execute("UPDATE result SET server_state = 5, outcome = 1, validate_state = 1 WHERE id = 1");
    execute("UPDATE user SET total_credit = 0.5");
    CHECK(fetch() == 1);
  }
  SECTION("an account that had credit before it came to Allot has none") {
    execute("DELETE FROM allot_newcomer");
    execute("UPDATE user SET total_credit = 0.5");
    CHECK(fetch() == 400);
  }
  SECTION("the limit is an option") {
    const auto [limit, more] = GENERATE(table<int, std::size_t>({{1005, 5}, {0, 400}}));
    configure(fmt::format("<allot_new_account_tasks>{}</allot_new_account_tasks>", limit));
    CHECK(fetch() == more);
  }
}

TEST_CASE_METHOD(Greedy, "the limit holds for hosts that call together, on two servers",
                 "[hostile]") {
  submit(300);
  configure("<allot_new_account_tasks>100</allot_new_account_tasks>");
  computer.instances = 7;
  std::deque<Posted> posted;
  server::Instance first(folder(), rpc::Lifetime::many_requests);
  server::Instance second(folder(), rpc::Lifetime::many_requests);

  for (int i = 0; i < 40; ++i) posted.emplace_back(i % 2 == 0 ? first : second, invent().request());

  std::size_t sent = 0;
  for (Posted& one : posted) sent += fleet::Reply(one.reply.get()).tasks().size();
  CHECK(sent == 100);
}

TEST_CASE_METHOD(Greedy, "tasks that are detached and reported at once make room only once",
                 "[hostile]") {
  submit(100);
  configure("<allot_new_account_tasks>20</allot_new_account_tasks>");
  computer.instances = 10;
  fleet::Computer detaching = invent();
  REQUIRE(call(detaching).tasks().size() + fetch() == 20);
  fleet::Computer reporting = invent();
  reporting.tasks = std::exchange(detaching.tasks, {});
  reporting.finish_all();
  reporting.instances = 50;
  detaching.id = 0;

  const auto project = std::make_shared<const config::Project>(config::load_project(folder()));
  const std::array requests{wire::read_request(detaching.request()),
                            wire::read_request(reporting.request())};
  RequestContext first{requests[0], "", project};
  RequestContext second{requests[1], "", project};
  CHECK(rpc::Backend(64).serve(std::array{&first, &second}).empty());

  CHECK(query("SELECT COUNT(*) FROM result WHERE outcome = 1") == 10);
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 4") == 20);
}

// A host that holds job_1_0, and has finished it.
struct Victim : LiveProject {
  Victim() {
    add_version();
    submit(5);
    keep_scheduler();
    call(computer);
    computer.finish_all();
  }

  std::string checksums() {
    std::string all;
    database().each(db::Sql("CHECKSUM TABLE user, host, host_app_version, workunit, result,"
                            " msg_from_host, allot_holding, allot_runtime, allot_newcomer"),
                    [&](db::Row& row) {
                      all += row.get<std::string>();
                      all += row.get<std::string>();
                    });
    return all;
  }

  fleet::Computer computer = new_computer();
};

TEST_CASE_METHOD(Victim, "a request cut at any byte gets a whole reply, and changes nothing",
                 "[hostile]") {
  computer.extra_xml = "<msg_from_host>\n<variety>v</variety>\n</msg_from_host>";
  const std::string whole(trim(computer.request()));
  const std::string before = checksums();

  for (std::size_t size = 0; size < whole.size(); ++size) {
    INFO(size);
    const fleet::Reply reply = post(whole.substr(0, size));
    REQUIRE((reply.is_whole() && reply["request_delay"] && reply.acknowledged().empty() &&
             reply.tasks().empty() && !reply["message_ack"]));
  }

  CHECK(checksums() == before);
  CHECK(post(whole).acknowledged() == Names{"job_1_0"});
  CHECK(checksums() != before);
}

TEST_CASE_METHOD(Victim, "a copy of another account's request reads and changes nothing of it",
                 "[hostile]") {
  configure("<resend_lost_results/><send_result_abort/><msg_to_host/>");
  execute("INSERT INTO msg_to_host (hostid, xml) VALUES (1, '<secret/>')");
  execute("UPDATE host SET venue = 'secret'");
  const std::string rows =
      "SELECT CONCAT_WS(' ', h.userid, h.rpc_seqno, h.p_ncpus, h.rpc_time, r.server_state, "
      "r.hostid,"
      " r.stderr_out, v.n_jobs_today, v.max_jobs_per_day) FROM host h, result r, host_app_version v"
      " WHERE h.id = 1 AND r.id = 1 AND v.host_id = 1";
  const auto before = query<std::string>(rows);
  fleet::Computer thief = computer;
  thief.key = new_computer().key;
  thief.id = GENERATE(0, 1, 2);
  thief.sequence = GENERATE(0, 99);
  execute("INSERT INTO host (id, userid, rpc_seqno) VALUES (2, 0, 1)");  // Merged into the victim.

  const fleet::Reply reply = call(thief);

  CHECK(reply["hostid"].number() == 3);
  CHECK(reply.tasks() == Names{"job_2_0"});
  CHECK_THAT(reply.text(), !Has("secret") && !Has("user1"));
  CHECK(query<std::string>(rows) == before);
}

TEST_CASE_METHOD(Victim, "a weak key is shown no other key", "[hostile]") {
  write_file(folder() / "gui_urls.xml",
             "<gui_urls><a><authenticator/></a><b><rss_auth/></b></gui_urls>");
  const std::string secret = computer.key + query<std::string>("SELECT passwd_hash FROM user");
  CHECK_THAT(call(computer).text(), Has(computer.key) && Has(md5_hex(secret + "notify_rss")));

  const std::string strong = std::exchange(computer.key, "1_" + md5_hex(secret));
  CHECK_THAT(call(computer).text(),
             Has(computer.key) && !Has(strong) && !Has(md5_hex(secret + "notify_rss")));
}

TEST_CASE_METHOD(Victim, "preferences that would break out of a reply are not stored",
                 "[hostile]") {
  const std::string inside =
      GENERATE(as<std::string>{}, "<unclosed>", "</venue>", "<!--",
               "<![CDATA[</global_preferences><result_abort/><global_preferences>]]>\n");
  computer.extra_xml = "<global_preferences>\n<mod_time>5</mod_time>" + inside +
                       "</global_preferences><global_prefs_source_email_hash>" +
                       md5_hex("user1@example.org") + "</global_prefs_source_email_hash>";

  CHECK(call(computer).acknowledged() == Names{"job_1_0"});
  CHECK(query<std::string>("SELECT global_prefs FROM user").empty());
}

TEST_CASE_METHOD(Victim, "a host's text stays text in the database, the reply and the log",
                 "[hostile]") {
  const std::string text = "'\\\"; DROP TABLE host; -- <b>&\n[CRITICAL] forged";
  configure(GENERATE("<sched_debug_level>4</sched_debug_level>",
                     "<sched_debug_level>4</sched_debug_level><allot_log_json/>"));
  computer.model = computer.os_name = computer.platforms[0] = xml::escape(text) + "&#10;x";
  computer.name = text;
  computer.finished.push_back({text});

  const fleet::Reply reply = call(computer);

  CHECK(reply.is_whole());
  CHECK(reply.acknowledged() == Names{"job_1_0", replace_all(text, "\n", " ")});
  CHECK_THAT(reply.text(), !Has("<b>"));
  CHECK(query<std::string>("SELECT domain_name FROM host") == text);
  CHECK_THAT(log(), Has("forged") && !Has("\n[CRITICAL]") && !Has("\nx") && !Has(computer.key));
}

TEST_CASE_METHOD(Victim, "a host whose figures are not numbers gets ordinary work", "[hostile]") {
  const std::string bad = GENERATE("nan", "inf", "-inf", "-5", "1e999");
  std::string request = computer.request();
  for (const std::string name :
       {"duration_correction_factor", "resource_share_fraction", "estimated_delay", "on_frac",
        "active_frac", "p_ncpus", "p_fpops", "p_iops", "bwdown", "work_buf_min_days",
        "final_cpu_time", "final_elapsed_time", "ram_max_used_idle_pct", "m_nbytes", "d_free"}) {
    const std::size_t start = request.find('<' + name + '>') + name.size() + 2;
    request.replace(start, request.find('<', start) - start, bad);
  }

  const fleet::Reply reply = post(request);

  CHECK(reply.acknowledged() == Names{"job_1_0"});
  CHECK(reply.tasks() == Names{"job_2_0"});
  CHECK(reply["app_version"]["flops"].number() == 1e9);
}

TEST_CASE_METHOD(Victim, "the largest trickle message is stored, and a larger one fails no other",
                 "[hostile]") {
  const auto trickle = [](std::size_t size) {
    return "<msg_from_host>" + std::string(size, '\'') + "</msg_from_host>";
  };
  computer.extra_xml = trickle((4U << 20U) + 1);
  CHECK_THAT(post(computer.request()).messages(), Has("bytes in a trickle message"));

  computer.extra_xml = trickle(4U << 20U) + trickle(4U << 20U);
  CHECK(call(computer)["message_ack"]);
  CHECK(query("SELECT SUM(LENGTH(xml)) FROM msg_from_host") == 8U << 20U);
}

TEST_CASE_METHOD(Victim, "names that an old table cannot hold cost no statement each",
                 "[hostile]") {
  execute(GENERATE("ALTER TABLE result CONVERT TO CHARACTER SET latin1 COLLATE latin1_german1_ci",
                   "ALTER TABLE result CONVERT TO CHARACTER SET utf8mb3"));
  execute("UPDATE result SET name = 'caf\xc3\xa9' WHERE id = 1");
  computer.finished = {{"caf\xc3\xa9"}, {"\xff"}};
  for (int i = 0; i < 500; ++i) computer.finished.push_back({fmt::format("\xf0\x9f\x98\x80{}", i)});
  const auto statements = [&] {
    double count = 0;
    database().each(db::Sql("SHOW GLOBAL STATUS LIKE 'Questions'"),
                    [&](db::Row& row) { row.read(count, count); });
    return count;
  };
  const double before = statements();

  CHECK(call(computer).acknowledged().size() == 502);
  CHECK(statements() < before + 200);
  CHECK(query("SELECT outcome FROM result WHERE id = 1") == 1);
}

TEST_CASE_METHOD(Victim, "short requests with long lists count as large", "[hostile]") {
  configure("<allot_db_timeout>120</allot_db_timeout>");
  fleet::Computer bulky;
  for (int i = 0; i < 13'000; ++i) bulky.extra_xml += "<result/>";
  std::deque<Posted> posted;
  server::Instance scheduler(folder(), rpc::Lifetime::many_requests);
  execute("LOCK TABLES host WRITE");

  while (posted.size() < 60) posted.emplace_back(scheduler, bulky.request());
  execute("UNLOCK TABLES");

  CHECK_THAT(fleet::Reply(posted[40].reply.get()).messages(), Has("account key"));
  CHECK_THAT(fleet::Reply(posted.back().reply.get()).messages(), Has("busy"));
}

TEST_CASE_METHOD(Victim, "an old request that comes late costs no report", "[hostile]") {
  fleet::Computer earlier = computer;
  earlier.finished.clear();
  execute("UPDATE host SET rpc_seqno = 5");
  computer.sequence = 6;
  std::ignore = post(earlier.request());
  REQUIRE(query("SELECT outcome FROM result WHERE id = 1") == 7);

  CHECK(call(computer).acknowledged() == Names{"job_1_0"});
  CHECK(query("SELECT outcome FROM result WHERE id = 1") == 1);
}

TEST_CASE_METHOD(Victim, "X-Forwarded-For is believed only from a configured proxy", "[hostile]") {
  const auto [peer, header, recorded] = GENERATE(table<std::string, std::string, std::string>({
      {"192.0.2.9", "203.0.113.1", "192.0.2.9"},
      {"10.1.2.3", "203.0.113.1", "203.0.113.1"},
      {"10.1.2.3", "198.51.100.66, 203.0.113.1,10.9.9.9", "203.0.113.1"},
      {"::1", "2001:db8::7", "2001:db8::7"},
      {"10.1.2.3", "<b>'", "10.1.2.3"},
      {"10.1.2.3", "", "10.1.2.3"},
  }));
  const auto address_seen = [&] {
    server::Instance scheduler(folder(), rpc::Lifetime::many_requests);
    Posted(scheduler, computer.request(), {{"REMOTE_ADDR", peer}, {"HTTP_X_FORWARDED_FOR", header}})
        .reply.wait();
    return query<std::string>("SELECT external_ip_addr FROM host");
  };
  CHECK(address_seen() == peer);

  configure(
      "<allot_trusted_proxy>10.0.0.0/8</allot_trusted_proxy><allot_trusted_proxy>::1"
      "</allot_trusted_proxy><allot_trusted_proxy>all</allot_trusted_proxy>");
  CHECK(address_seen() == recorded);
  CHECK_THAT(log(), Has("must be one IP address"));
}

TEST_CASE("a long list of deadlines still keeps a task from a host that is full", "[policy]") {
  Scenario scenario;
  scenario.config = "<workload_sim/>";
  scenario.add_version();
  scenario.add_jobs(1);
  scenario.computer.obedient = scenario.computer.asked_for_workload = true;
  const auto [seconds_each, sent] = GENERATE(table<double, std::size_t>({{100, 1}, {5000, 0}}));
  for (int i = 0; i < 1000; ++i) {
    scenario.computer.workload[std::to_string(i)] = {
        static_cast<double>(number(noon) + 400'000 + i), seconds_each};
  }

  CHECK(scenario.decide().count() == sent);
}

TEST_CASE("one account's false vote moves no estimate far", "[policy]") {
  Scenario scenario;
  scenario.add_version();
  scenario.add_jobs(1);
  const double lie = GENERATE(1e-6, 1e6);
  const auto vote = [&](double factor) {
    scenario.votes.push_back({.version = VersionId{1}, .seconds_per_flop = factor / 1e9});
  };
  const auto is_near = [](Flops speed, double times) {
    return speed.value <= 1e9 * times * 1.001 && speed.value >= 1e9 / times / 1.001;
  };
  vote(lie);
  CHECK(is_near(scenario.decide().chosen().speed.expected, 4));

  SECTION("beside one true vote, it cannot go beyond that or the benchmark") {
    vote(1.5);
    CHECK(is_near(scenario.decide().chosen().speed.expected, 1.5));
  }
  SECTION("beside the host's own report, it hardly moves the ranking") {
    scenario.returned(VersionId{1}, 1, 1000);
    CHECK(is_near(scenario.decide().chosen().speed.ranked, 1.1));
  }
}

}  // namespace
}  // namespace allot::test
