// Which job goes to which host, against a real database.
#include <random>

#include "project/apps/apps.h"
#include "support/servers/serving.h"

namespace allot::test {
namespace {

// Has a version, and no limit but the request.
struct Choosing : Serving {
  Choosing() {
    add_version();
    configure(
        "<max_wus_to_send>0</max_wus_to_send><daily_result_quota>0</daily_result_quota>"
        "<allot_limit_risk>0</allot_limit_risk><ignore_delay_bound/>");
  }

  void add_other_app() {
    project::add_app(database(), {.name = "other"});
    add_version("", "other");
  }

  Names fetch(double tasks = 1) {
    computer.seconds = (tasks * 1000) - 1;
    return call(computer).tasks();
  }

  // Of 1,000 tasks, asked for `each` at a time.
  double share_of(const std::string& prefix, int each) {
    double count = 0;
    for (int sent = 0; sent < 1000; sent += each) {
      for (const std::string& task : fetch(each)) count += task.starts_with(prefix) ? 1 : 0;
      computer.tasks.clear();
    }
    return count / 1000;
  }

  fleet::Computer new_windows_computer() {
    fleet::Computer windows = new_computer();
    windows.os_name = "Microsoft Windows 10";
    return windows;
  }
};

TEST_CASE_METHOD(Choosing, "ten jobs that fit are found behind 10,000 that do not",
                 "[job_choice]") {
  submit(10'000, "ahead");
  SECTION("of another app") {
    add_other_app();
    submit(10, "fits", 1, "other");
    execute(
        "UPDATE user SET project_prefs = "
        "'<project_preferences><app_id>2</app_id></project_preferences>'");
  }
  SECTION("of another class, which they got after they were filed") {
    configure("<homogeneous_redundancy>2</homogeneous_redundancy>");
    submit(10, "fits");
    REQUIRE(fetch().size() == 1);
    execute("UPDATE workunit SET hr_class = 386 WHERE name LIKE 'ahead%' AND id > 1");
  }

  const Names tasks = fetch(20);

  CHECK(tasks.size() == 10);
  CHECK(
      std::ranges::all_of(tasks, [](const std::string& name) { return name.starts_with("fits"); }));
}

TEST_CASE_METHOD(Choosing, "streams get their shares, whoever came first", "[job_choice]") {
  add_other_app();
  submit(1000, "first");
  submit(1000, "second", 1, "other");
  execute("DELETE FROM batch");
  execute("INSERT INTO batch (id, user_id) VALUES (1, 1), (2, 2)");
  execute("UPDATE workunit SET batch = appid");
  const auto [command, change, share] = GENERATE(table<std::string, std::string, double>({
      {"feeder_user --user 1 --user 2", "UPDATE result SET priority = 9 WHERE name LIKE 'first%'",
       0.5},
      {"feeder_user --user 1 --user 2",
       "INSERT INTO user_submit (user_id, quota) VALUES (1, 1), (2, 4)", 0.2},
      {"feeder --allapps", "UPDATE app SET weight = IF(id = 1, 1, 3)", 0.25},
      {"feeder --by_batch", "DO 0", 0.5},
  }));
  set_daemon(command);
  execute(change);

  INFO(command << "; " << change);
  CHECK(share_of("first", 100) == Approx(share).margin(0.05));
}

TEST_CASE_METHOD(Choosing, "apps that a host cannot run leave the others' shares as they are",
                 "[job_choice]") {
  submit(1000, "first");
  for (int i = 0; i < 12; ++i) {
    const std::string app = fmt::format("gpu{}", i);
    project::add_app(database(), {.name = app});
    add_version("cuda", app);
    submit(5, app, 1, app);
  }
  add_other_app();
  submit(1000, "second", 1, "other");
  set_daemon("feeder --allapps");
  execute("UPDATE app SET weight = IF(name = 'other', 3, 1)");

  CHECK(share_of("first", 100) == Approx(0.25).margin(0.06));
  CHECK(query("SELECT COUNT(*) FROM result WHERE server_state = 4") == 1000);
}

TEST_CASE_METHOD(Choosing, "the feeder's command line sets the order and the apps",
                 "[job_choice]") {
  add_other_app();
  submit(4);
  submit(1, "other", 1, "other");
  execute("UPDATE result SET priority = ELT(id, 0, 5, -5, 0, 0), random = IF(id = 4, 1, 100)");
  const auto first_under = [&](const std::string& command) {
    set_daemon(command);
    const Names tasks = fetch();
    execute("UPDATE result SET server_state = 2, hostid = 0");
    return tasks;
  };

  CHECK(first_under("feeder -d 3") == Names{"job_2_0"});
  CHECK(first_under("feeder --priority_asc") == Names{"job_3_0"});
  CHECK(first_under("feeder --random_order_db") == Names{"job_4_0"});
  CHECK(first_under("feeder --appids 2") == Names{"other_1_0"});
}

TEST_CASE_METHOD(Choosing,
                 "the first copy ties a job to its host's class, and the second does not wait",
                 "[job_choice]") {
  submit(50, "single");
  submit(1, "pair", 2);
  SECTION("for the project") { configure("<homogeneous_redundancy>2</homogeneous_redundancy>"); }
  SECTION("for the app") { execute("UPDATE app SET homogeneous_redundancy = 2"); }
  execute("UPDATE result SET priority = 1 WHERE name = 'pair_1_0'");
  fleet::Computer windows = new_windows_computer();
  fleet::Computer alike = new_computer();
  fleet::Computer unknown = new_computer();
  unknown.os_name = "Haiku";

  REQUIRE(fetch() == Names{"pair_1_0"});

  CHECK(query("SELECT hr_class FROM workunit WHERE id = 51") == 258);
  CHECK(call(windows).tasks() == Names{"single_1_0"});
  CHECK(call(unknown).tasks().empty());
  CHECK(call(alike).tasks() == Names{"pair_1_1"});
}

TEST_CASE_METHOD(Choosing, "a job is replicated unless its host is trusted", "[job_choice]") {
  submit(2);
  execute("UPDATE app SET target_nresults = 3");
  execute("UPDATE workunit SET transition_time = 2147483647");

  fetch();
  execute("UPDATE host_app_version SET consecutive_valid = 2000000000");
  fetch();

  CHECK(query<std::string>(
            "SELECT GROUP_CONCAT(target_nresults, min_quorum, transition_time <= UNIX_TIMESTAMP()"
            " ORDER BY id) FROM workunit") == "331,110");
}

TEST_CASE_METHOD(Choosing, "an urgent result waits for a reliable host, and has less time",
                 "[job_choice]") {
  configure(
      "<reliable_on_priority>5</reliable_on_priority><reliable_reduced_delay_bound>0.5</"
      "reliable_reduced_delay_bound>"
      "<reliable_max_avg_turnaround>1000</reliable_max_avg_turnaround>");
  submit(2);
  execute("UPDATE result SET priority = 5 WHERE id = 2");

  CHECK(fetch(2) == Names{"job_1_0"});
  execute(
      "UPDATE host_app_version SET consecutive_valid = 10, turnaround_n = 11, turnaround_avg = "
      "1001");
  CHECK(fetch().empty());
  execute("UPDATE host_app_version SET turnaround_avg = 1000");
  CHECK(fetch() == Names{"job_2_0"});
  CHECK(query("SELECT report_deadline - sent_time FROM result WHERE id = 2") == 302400);
}

TEST_CASE_METHOD(Choosing, "keywords attract and repel jobs", "[job_choice]") {
  configure("<keyword_sched/>");
  submit(3);
  execute("UPDATE workunit SET keywords = ELT(id, '3 2', '', '1 2')");
  SECTION("from the request") {
    computer.extra_xml = "<user_keywords><yes>1</yes><no>3</no></user_keywords>";
  }
  SECTION("from the web site") { write_file(folder() / "kw_prefs/1", "1\r\n3\r\n"); }

  CHECK(fetch(3) == Names{"job_3_0", "job_2_0"});
}

TEST_CASE_METHOD(Choosing, "a host gets jobs of its size class first, then smaller ones",
                 "[job_choice]") {
  configure("<size_classes/>");
  submit(3);
  write_file(folder() / "size_census_app", "5e8\n5e9\n");
  execute("UPDATE app SET n_size_classes = 3");
  execute("UPDATE workunit SET size_class = ELT(id, 2, 0, 1)");

  CHECK(fetch(3) == Names{"job_3_0", "job_2_0", "job_1_0"});
}

TEST_CASE_METHOD(Choosing, "accelerated jobs are for quick hosts, and a filtered job for its user",
                 "[job_choice]") {
  submit(3);
  execute("UPDATE workunit SET batch = 0");
  std::string cure;
  SECTION("batch_accel") {
    configure("<batch_accel/>");
    execute("UPDATE app SET n_size_classes = 1");
    execute("UPDATE workunit SET priority = 1 WHERE id = 1");
    cure = "UPDATE host SET error_rate = 1";
  }
  SECTION("user_filter") {
    configure("<user_filter/>");
    execute("UPDATE workunit SET batch = ELT(id, 2, 1, 0)");
    cure = "UPDATE user u, host h SET u.id = 2, h.userid = 2";
  }

  CHECK(fetch(3) == Names{"job_2_0", "job_3_0"});
  execute(cure);
  CHECK(fetch() == Names{"job_1_0"});
}

TEST_CASE_METHOD(Choosing, "in passes, beta apps need no selecting and others are a last resort",
                 "[job_choice]") {
  add_other_app();
  submit(1);
  submit(1, "other", 1, "other");
  const auto [options, beta, expected] = GENERATE(table<std::string, int, Names>({
      {"", 0, {"job_1_0", "other_1_0"}},
      {"<sched_old/>", 0, {"job_1_0"}},
      {"<sched_old/>", 1, {"other_1_0", "job_1_0"}},
      {"<sched_old/><distinct_beta_apps/>", 1, {"job_1_0"}},
  }));
  configure(options);
  execute(fmt::format("UPDATE app SET beta = {} WHERE id = 2", beta));
  execute(
      "UPDATE user SET project_prefs = '<project_preferences><app_id>1</app_id><allow_beta_work/>"
      "<allow_non_preferred_apps/></project_preferences>'");

  CHECK(fetch(2) == expected);
}

// Whatever the queue and the options, a host that asks for everything gets exactly the jobs that
// the rules allow it, in one reply.
TEST_CASE_METHOD(Choosing, "every job that fits is visible", "[job_choice]") {
  std::mt19937_64 dice(GENERATE(range(1U, 5U)));
  add_other_app();
  submit(400);
  submit(200, "other", 1, "other");
  configure(
      "<keyword_sched/><user_filter/><reliable_on_priority>3</reliable_on_priority>"
      "<homogeneous_redundancy>2</homogeneous_redundancy>");
  set_daemon(
      std::array{"feeder", "feeder --allapps", "feeder --by_batch", "feeder --random_order"}.at(
          dice() % 4));
  if (dice() % 2 == 0) {
    fleet::Computer stranger = new_computer();
    stranger.os_name = "Haiku";
    call(stranger);  // The jobs are filed before they change.
  }
  const auto roll = [&](int sides) {
    return fmt::format("CRC32(CONCAT(id, {})) % {}", dice() % 1000, sides);
  };
  execute(fmt::format(
      "UPDATE workunit SET hr_class = ELT(1 + {}, 0, 258, 386), keywords = {}, batch = {},"
      " rsc_memory_bound = 3e9 * ({})",
      roll(3), roll(3), roll(3), roll(7)));
  execute(fmt::format("UPDATE result SET priority = {}", roll(4)));
  configure("");
  computer.extra_xml = "<user_keywords><no>2</no></user_keywords>";
  const Names allowed = database().column<std::string>(db::Sql(
      "SELECT r.name FROM result r JOIN workunit w ON w.id = r.workunitid WHERE hr_class <> 386"
      " AND keywords <> '2' AND w.batch <> 2 AND rsc_memory_bound <= 14.4e9 AND r.priority < 3"));

  REQUIRE(allowed.size() > 50);
  CHECK(sorted(fetch(1000)) == sorted(allowed));
}

}  // namespace
}  // namespace allot::test
