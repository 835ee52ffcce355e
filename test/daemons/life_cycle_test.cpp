#include "daemons/life_cycle.h"

#include <random>
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "db/batches/batches.h"
#include "project/apps/apps.h"
#include "project/files/storage.h"
#include "stack/network.h"
#include "support/catch.h"
#include "support/workshop.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(Workshop, "a job outlasts silence, an error, a lost file and a wrong result",
                 "[life]") {
  add_jobs(1);
  take_jobs("a part");
  run_jobs("", 1);
  settle(8 * one_day);
  execute("UPDATE workunit SET max_total_results = 10");
  run_jobs("wrong");
  run_jobs("");
  settle();
  run_jobs("right");
  settle();
  CHECK(files_in("upload") == 3);
  run_jobs("right");
  settle();

  INFO(story);
  CHECK(fates() == "40 32 12 62 11 11");
  CHECK(read_file(folder() / "results/b/b_0/out") == "right");
  CHECK(query("SELECT COUNT(*) FROM user WHERE total_credit > 0") == 2);
  CHECK(query("SELECT SUM(et_n) FROM host_app_version") +
            query("SELECT SUM(runtime_outlier) FROM result") ==
        2);
  CHECK(files_in("upload") == 0);
  CHECK(files_in("download") == 1);  // The program.
}

TEST_CASE_METHOD(Workshop, "the life cycle runs only when it is asked to", "[life]") {
  add_jobs(1);
  run_jobs("right");
  run_jobs("right");
  SECTION("by the option") { configure("<allot_life_cycle>0</allot_life_cycle>"); }
  SECTION("and not by stop_daemons") { write_file(folder() / "stop_daemons", ""); }
  settle();

  CHECK(fates() == "10 10");
}

TEST_CASE_METHOD(Workshop, "under CGI each request moves the life cycle on", "[life]") {
  add_jobs(1);
  run_jobs("right");
  run_jobs("right");
  Process({.arguments = {sibling_program("allot-sched")}, .directory = folder()}).require_success();

  CHECK(read_file(folder() / "results/b/b_0/out") == "right");
}

TEST_CASE_METHOD(Workshop, "an app's scripts judge and take its results", "[life]") {
  handle_by({.validator = script("same", R"sh([ "$(head -c3 "$1")" = "$(head -c3 "$2")" ])sh"),
             .checker = script("check", R"(! grep -q junk "$1")"),
             .assimilator = script("broken", "exit 1")});
  add_jobs(1);
  run_jobs("3.14");
  run_jobs("3.1 junk");
  settle();
  run_jobs("3.15");
  settle();
  CHECK(fates() == "11 62 11");
  CHECK_THAT(story, Has("is postponed: the assimilator of app ended with status 1"));
  CHECK(files_in("upload") == 3);

  handle_by({.assimilator = script("take", R"(cp "$2" "$ALLOT_BATCH-$ALLOT_JOB")")});
  settle();
  CHECK(read_file(folder() / "b-b_0") == "3.14");
  CHECK(files_in("upload") == 0);
}

TEST_CASE_METHOD(Workshop, "a long backlog gets more lanes, but an app's scripts do not",
                 "[life]") {
  submit(600);
  execute("UPDATE workunit SET need_validate = 1");
  const Log log(folder() / "lanes.log");
  const config::Project project = files();
  const daemons::StepContext context{database(), project, current_time(), log};
  const auto lanes_of_the_app = [&] {
    std::vector<daemons::Lane> lanes = daemons::life_cycle_work.due_lanes(context);
    std::erase_if(lanes, [](const daemons::Lane& lane) { return !lane.name.starts_with("app_"); });
    return lanes;
  };
  const std::vector<daemons::Lane> lanes = lanes_of_the_app();
  REQUIRE(lanes.size() == 4);

  SECTION("each has its share") {
    CHECK(lanes[1].step(context));
    CHECK(query("SELECT COUNT(*) FROM workunit WHERE need_validate = 0 AND id % 4 = 1") > 0);
    CHECK(query("SELECT SUM(need_validate) FROM workunit WHERE id % 4 <> 1") == 450);
    execute("UPDATE workunit SET need_validate = id <= 500");
    CHECK(lanes_of_the_app().size() == 1);
  }
  SECTION("a lane that began before the script was given leaves the jobs alone") {
    handle_by({.assimilator = script("take", "true")});
    CHECK_FALSE(lanes[1].step(context));
    CHECK(query("SELECT SUM(need_validate) FROM workunit") == 600);
    CHECK(lanes_of_the_app().size() == 1);
  }
}

TEST_CASE_METHOD(Workshop, "a locked account puts off its own job, and no other", "[life]") {
  std::vector<Volunteer> volunteers;
  for (int i = 0; i < 5; ++i) {
    types(fmt::format("submit app --batch b --name job{} --output out --quorum 1", i + 1));
    REQUIRE(fetch(volunteers.emplace_back(new_volunteer())) == 1);
    deliver(volunteers.back(), "right");
  }
  db::Connection other(files().options.database);
  std::optional<db::Transaction> lock(std::in_place, other);
  other.execute(db::Sql("UPDATE user SET country = 'x' WHERE id = 2"));

  settle();
  CHECK(files_in("results") == 4);
  CHECK_THAT(story, Has("job2] is postponed: a row of user is locked"));

  lock.reset();
  settle(Seconds{60});
  CHECK(files_in("results") == 5);
}

TEST_CASE_METHOD(Workshop, "accept-all takes any two results", "[life]") {
  handle_by({.validator = "accept-all"});
  add_jobs(1);
  run_jobs("one");
  run_jobs("another");
  settle();

  CHECK(fates() == "11 11");
}

TEST_CASE_METHOD(Workshop, "a cancelled batch is sent no further, and its files go", "[life]") {
  add_jobs(1);
  run_jobs("right");
  CHECK(db::cancel_batch(database(), 1, current_time()) == 1);
  settle();

  CHECK(fates() == "13 50");
  CHECK(db::batch_progress(database(), 1).cancelled == 1);
  CHECK(files_in("upload") == 0);
}

TEST_CASE_METHOD(Workshop, "a worker that is killed again and again loses and doubles nothing",
                 "[life]") {
  constexpr int jobs = 100;
  add_jobs(jobs);
  run_jobs("right");
  run_jobs("right");
  execute("UPDATE workunit SET canonical_credit = 5");

  // Each life is a little longer than the last, so the kills fall on every phase at any speed.
  std::mt19937_64 rng(1);
  const stack::Listener listener;
  int lives = 0;
  while (query("SELECT COUNT(*) FROM result WHERE file_delete_state <> 2") > 0) {
    REQUIRE(++lives < 400);
    Process worker({.arguments = {sibling_program("allot-sched"), "--threads", "1"},
                    .directory = folder(),
                    .input = listener.socket.get()});
    std::this_thread::sleep_for(
        std::chrono::milliseconds((4 * lives) + static_cast<int>(rng() % 20)));
    worker.stop(SIGKILL);
  }

  CHECK(lives > 1);
  CHECK(query("SELECT COUNT(*) FROM result") == 2 * jobs);
  CHECK(query("SELECT SUM(granted_credit) FROM result") == 10 * jobs);
  CHECK(query("SELECT SUM(total_credit) FROM user") == 10 * jobs);
  CHECK(query("SELECT SUM(consecutive_valid) FROM host_app_version") == 2 * jobs);
  CHECK(files_in("upload") == 0);
  CHECK(files_in("results") == jobs);
  for (const fs::path& job : project::visible_entries(folder() / "results/b")) {
    REQUIRE(read_file(job / "out") == "right");
  }
}

}  // namespace
}  // namespace allot::test
