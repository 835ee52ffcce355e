// The shares of submitters, against a real database.
#include "base/clock.h"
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
  change_submitters(allow);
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

}  // namespace
}  // namespace allot::test
