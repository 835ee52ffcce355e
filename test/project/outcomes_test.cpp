// What `wait` and `collect` say, and what is left of jobs that went wrong.
#include "base/text.h"
#include "db/core/schema.h"
#include "support/catch.h"
#include "support/workshop.h"

namespace allot::test {
namespace {

struct FinishedBatch : Workshop {
  FinishedBatch() {
    add_jobs(3);
    types("cancel b_2");
    run_jobs("right");
    run_jobs("right");
    settle();
  }

  void purge() {
    execute("DELETE FROM result");
    execute("DELETE FROM workunit");
  }
};

TEST_CASE_METHOD(Workshop, "a checker that has never accepted anything holds its app",
                 "[outcomes]") {
  handle_by({.checker = script("check", "echo 'ImportError: No module named numpy' >&2; exit 1")});
  add_jobs(8);
  run_jobs("right");
  run_jobs("right");
  settle();

  CHECK(query("SELECT COUNT(*) FROM result WHERE validate_state = 0") == 16);
  CHECK(files_in("upload") == 16);
  CHECK_THAT(allot("wait b --timeout 0").output, Has("has never accepted a result") &&
                                                     Has("ImportError: No module named numpy") &&
                                                     Has("allot app set"));

  types("app set app --checker " + script("mended", R"(grep -q right "$1")"));
  settle();
  CHECK_THAT(types("collect b out --timeout 0"), Has("8 of 8 jobs done"));
}

TEST_CASE_METHOD(Workshop, "a validator is believed once it agrees that a result equals itself",
                 "[outcomes]") {
  const bool works = GENERATE(false, true);
  handle_by({.validator = script("same", works ? R"(cmp -s "$1" "$2")" : "exit 1")});
  add_jobs(1);
  run_jobs("one");
  run_jobs("another");
  settle();

  CHECK(fates() == (works ? "14 14 00" : "10 10"));
}

TEST_CASE_METHOD(Workshop, "a script that is right to reject its first results can be confirmed",
                 "[outcomes]") {
  handle_by({.checker = script("check", R"(grep -q right "$1")")});
  add_jobs(1);
  run_jobs("junk");
  run_jobs("junk");
  settle();
  CHECK(fates() == "10 10");

  types("app set app --confirm-scripts");
  settle();
  CHECK(fates() == "62 62 00 00");
}

TEST_CASE_METHOD(Workshop, "the uploads of failed jobs are kept, the newest first", "[outcomes]") {
  configure("<allot_failed_uploads_mb>0.2</allot_failed_uploads_mb>");
  add_jobs(3);
  execute("UPDATE workunit SET max_success_results = 1");
  run_jobs(std::string(10'000, 'a'));
  run_jobs(std::string(10'000, 'b'));
  execute("UPDATE user SET total_credit = 1");
  settle();

  CHECK(files_in("upload") == 4);
  CHECK(read_file(folder() / "upload/failed/b/b_2/b_2_1/out") == std::string(10'000, 'b'));
  CHECK_THAT(allot("wait b --timeout 0").output,
             Has("b_2: its copies do not agree; its uploads are in"));

  configure("<allot_disk_reserve_mb>1e12</allot_disk_reserve_mb>");
  settle();
  CHECK(files_in("upload") == 0);
}

TEST_CASE_METHOD(Workshop, "a result whose text names no output is not valid", "[outcomes]") {
  types("submit app --batch b --quorum 1 --output out");
  execute("UPDATE result SET xml_doc_in = ''");
  run_jobs("");
  settle();
  CHECK(fates() == "62 00");

  run_jobs("right");
  settle();
  CHECK(read_file(folder() / "results/b/b/out") == "right");
}

TEST_CASE_METHOD(Workshop, "collect fails unless it has copied every answer whole", "[outcomes]") {
  const bool assimilated = GENERATE(false, true);
  if (assimilated) handle_by({.assimilator = script("take", "true")});
  add_jobs(2);
  run_jobs("right");
  run_jobs("right");
  settle();
  if (!assimilated) {
    types("collect b out");
    types("collect b out");
    SECTION("the folder was cleared") { fs::remove_all(folder() / "results"); }
    SECTION("a file was moved away") { fs::remove(folder() / "results/b/b_1/out"); }
    SECTION("a file was emptied") { write_file(folder() / "results/b/b_1/out", ""); }
  }

  types("wait b");
  const Run collected = allot("collect b again");
  CHECK(collected.status != 0);
  CHECK_THAT(collected.output, Has("an assimilator took them, or they have been removed"));
}

TEST_CASE_METHOD(FinishedBatch, "collect never mixes an answer with other files", "[outcomes]") {
  write_file(folder() / "out/1/earlier.txt", "of another batch");

  CHECK_THAT(allot("collect b out").output, Has("out/1/earlier.txt is no output of this batch"));
}

TEST_CASE_METHOD(FinishedBatch, "collect leaves the database its room", "[outcomes]") {
  configure("<allot_life_cycle/><allot_disk_reserve_mb>1000000000</allot_disk_reserve_mb>");

  CHECK_THAT(allot("collect b out").output, Has("the disk has no room for out/"));
  CHECK_THAT(types("status"), Has("too little free space"));
  CHECK_THAT(allot("check").output, Has("too little free space"));
}

TEST_CASE_METHOD(FinishedBatch, "a batch's outcome outlives its rows", "[outcomes]") {
  CHECK(query<std::string>(
            "SELECT CONCAT_WS(' ', state, nerror_jobs, completion_time > 0) FROM batch") ==
        "2 1 1");
  purge();

  const Run collected = allot("collect b out");
  CHECK(collected.status != 0);
  CHECK_THAT(collected.output,
             Has("2 of 3 jobs done. Copied the outputs of 2 jobs") && Has("1 cancelled"));
}

TEST_CASE_METHOD(FinishedBatch, "an outcome that the stock daemons reach is noted too",
                 "[outcomes]") {
  execute("UPDATE allot_job SET state = 0");
  execute("UPDATE batch SET state = 1");
  const bool seen = GENERATE(false, true);
  if (seen) {
    execute("DELETE FROM allot_state WHERE name LIKE 'due:%'");
    Volunteer anybody = new_volunteer();
    fetch(anybody);
    CHECK(query("SELECT state FROM batch") == 2);
  }
  purge();

  const Run waited = allot("wait b");
  CHECK(waited.status != 0);
  CHECK_THAT(waited.output, Has(seen ? "2 of 3 jobs done" : "3 purged with their outcome unknown"));
}

TEST_CASE_METHOD(FinishedBatch, "a purged job that is submitted again runs again, and counts once",
                 "[outcomes]") {
  purge();
  CHECK_THAT(types("submit app --batch b --each in --output out"), Has("Submitted 3 jobs"));

  CHECK_THAT(allot("wait b --timeout 0").output, Has("0 of 3 jobs done"));
  CHECK(query("SELECT state FROM batch") == 1);
}

TEST_CASE_METHOD(Workshop, "jobs from schema 8 keep their quorum, and their batch gets its outcome",
                 "[outcomes]") {
  types("submit app --batch b --count 2 --output out --quorum 1");
  execute(
      "DROP TABLE allot_job, allot_job_source, allot_attempt, allot_pause, allot_trusted,"
      " allot_proven_script, allot_failed_upload");
  db::write_state(database(), "schema_version", 8);
  run_jobs("right");
  settle();
  execute("DELETE FROM workunit");

  CHECK_THAT(types("collect b out"), Has("2 of 2 jobs done. Copied the outputs of 2 jobs"));
}

}  // namespace
}  // namespace allot::test
