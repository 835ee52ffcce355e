// The shares of submitters, against a real database.
#include "base/clock.h"
#include "base/text.h"
#include "db/allot/fleet_use.h"
#include "support/servers/serving.h"

namespace allot::test {
namespace {

// The batch "admin" came first and has the higher priority. The batch "guest" is user 1's.
struct TwoOwners : Serving {
  TwoOwners() {
    add_version();
    configure(
        "<max_wus_to_send>0</max_wus_to_send><daily_result_quota>0</daily_result_quota>"
        "<allot_limit_risk>0</allot_limit_risk><ignore_delay_bound/>"
        "<allot_finish_batches>0</allot_finish_batches>");
    for (const int owner : {0, 1}) {
      project::submit(database(), config::load_project(folder()),
                      {.app = "app",
                       .batch = owner == 0 ? "admin" : "guest",
                       .owner = UserId{owner},
                       .jobs = project::jobs_of({.count = 600}),
                       .figures = {.estimate = 1e12, .memory = 1e6, .disk = 1e6, .copies = 1}});
    }
    execute("UPDATE result SET priority = 9 WHERE name LIKE 'admin%'");
  }

  // A server looks at the database again once a second, and whenever there is a new job.
  void change_submitters(const std::string& statement) {
    execute(statement);
    submit(1, fmt::format("nudge{}", ++changes));
  }

  // How many of so many tasks are the guest's.
  std::ptrdiff_t guests_among(int tasks, int idle_cpus = 0) {
    computer.seconds = (tasks * 1000) - 1;
    computer.instances = idle_cpus;
    const Names sent = call(computer).tasks();
    REQUIRE(std::ssize(sent) == tasks);
    return std::ranges::count_if(sent, [](const auto& name) { return name.starts_with("guest"); });
  }

  void measure() {
    execute("DELETE FROM allot_state WHERE name LIKE 'due:%' OR name = 'fleet_use_due'");
    execute("UPDATE allot_fleet_use SET next_look = 0");
    run_work(daemons::periodic_work, current_time());
  }

  int changes = 0;
};

TEST_CASE_METHOD(TwoOwners,
                 "a submitter gets a share of the measured time, and a stock project none",
                 "[fair_shares]") {
  const std::string allow = "INSERT INTO user_submit (user_id, quota) VALUES (1, 1)";
  if (const bool is_stock = GENERATE(true, false); is_stock) {
    change_submitters(allow);
    CHECK(guests_among(8, 4) == 0);
    return;
  }
  configure("<allot_life_cycle/>");
  CHECK(guests_among(8, 4) == 0);
  execute("UPDATE result SET server_state = 5, outcome = 5 WHERE server_state = 4");
  execute(allow);
  measure();  // The guest's jobs are older than its right, so a periodic task files them again.
  submit(1, "nudge");
  CHECK(guests_among(4, 4) == 2);
  computer.instances = 0;
  CHECK(call(computer).tasks().empty());
  measure();
  CHECK(query<std::string>("SELECT GROUP_CONCAT(user_id, ':', cpus_held ORDER BY user_id)"
                           " FROM allot_fleet_use WHERE cpus_held > 0") == "0:2,1:2");

  // The guest's jobs turn out to take nine times as long as the admin's, with the same estimate.
  execute(
      "UPDATE result SET server_state = 5, outcome = 1, received_time = UNIX_TIMESTAMP(),"
      " elapsed_time = IF(name LIKE 'guest%', 900, 100) WHERE server_state = 4 OR (server_state = "
      "2 AND id % 600 > 400)");
  measure();
  CHECK(guests_among(250) == Approx(25).margin(14));

  change_submitters("DELETE FROM user_submit");
  CHECK(guests_among(300) > 100);
}

TEST_CASE_METHOD(TwoOwners, "the first submitter and the last leave the queue as it was filed",
                 "[fair_shares]") {
  configure("<allot_life_cycle/>");
  guests_among(1);
  const auto signature = [&] {
    return query<std::string>("SELECT value FROM allot_state WHERE name = 'filed_under'");
  };
  const auto buckets = [&] {
    return query<std::string>(
        "SELECT GROUP_CONCAT(DISTINCT kind ORDER BY kind) FROM allot_queue q"
        " JOIN result r ON r.id = q.result_id WHERE r.name LIKE 'guest%'");
  };
  const std::string before = signature();
  execute("INSERT INTO allot_submitter (user_id, secret) VALUES (1, '')");
  change_submitters("INSERT INTO user_submit (user_id, quota) VALUES (1, 1)");
  guests_among(1, 1);
  CHECK(signature() == before);

  // The guest's jobs stood behind the admin's, so it is the periodic task that finds them.
  measure();
  submit(1, "later");
  CHECK(guests_among(4, 4) >= 2);
  const std::string filed = buckets();
  change_submitters("DELETE FROM user_submit");
  CHECK(guests_among(8) == 0);
  CHECK(signature() == before);
  CHECK(buckets() == filed);
}

TEST_CASE_METHOD(LiveProject, "a long batch is timed by the jobs around those in progress",
                 "[fair_shares]") {
  if (skipped_unless(contains(query<std::string>("SELECT VERSION()"), "MariaDB"), "MariaDB"))
    return;
  const TimePoint now = current_time();
  add_version();
  fleet::Computer computer = new_computer();
  call(computer);
  execute("INSERT INTO user_submit (user_id, quota) VALUES (1, 1)");
  // Of 30,000 jobs that are in no batch, the first 20,000 have ended. The early ones took longer.
  execute("INSERT INTO workunit (id, name) SELECT seq, seq FROM seq_1_to_30000");
  execute(
      "INSERT INTO result (name, workunitid, hostid, server_state, outcome, received_time,"
      " elapsed_time) SELECT seq, seq, 1, IF(seq <= 20000, 5, 2), seq <= 20000,"
      " IF(seq <= 20000, seq, 0), IF(seq <= 10000, 900, 100) FROM seq_1_to_30000");
  const auto measure_at = [&](double seconds) {
    const auto reads = [&] {
      return database().value<double>(
          db::Sql("SELECT SUM(variable_value) FROM information_schema.session_status"
                  " WHERE variable_name IN ('HANDLER_READ_NEXT', 'HANDLER_READ_PREV')"));
    };
    const double before = reads();
    db::measure_fleet_use(database(), later(now, Seconds{seconds}));
    return reads() - before;
  };
  CHECK(measure_at(0) < 100);
  CHECK(query("SELECT COUNT(*) FROM allot_fleet_use WHERE successes > 0") == 0);

  execute("UPDATE result SET server_state = 4 WHERE workunitid BETWEEN 20001 AND 20004");
  CHECK(measure_at(60) < 40'000);
  CHECK(query("SELECT task_seconds FROM allot_fleet_use WHERE batch_id = 0") == 100);
  CHECK(query("SELECT successes BETWEEN 10000 AND 20000 FROM allot_fleet_use") == 1);

  // A look that fails is not the first in line again, and the counts are kept.
  execute("UPDATE result SET server_state = 4 WHERE workunitid = 20005");
  execute("ALTER TABLE result RENAME COLUMN elapsed_time TO other_time");
  CHECK_THROWS(measure_at(120));
  execute("ALTER TABLE result RENAME COLUMN other_time TO elapsed_time");
  CHECK(query("SELECT cpus_held FROM allot_fleet_use") == 5);
  CHECK(query<TimePoint>("SELECT next_look FROM allot_fleet_use") > later(now, Seconds{120}));
}

}  // namespace
}  // namespace allot::test
