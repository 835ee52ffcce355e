// Beside a stock project, and on the way back to it.
#include <sys/stat.h>

#include "base/text.h"
#include "support/catch.h"
#include "support/researcher.h"
#include "support/working_project.h"

namespace allot::test {
namespace {

TEST_CASE("a new log can be written by whoever can write its folder", "[switching]") {
  const ScratchFolder scratch;
  const bool is_shared = GENERATE(true, false);
  fs::permissions(scratch.path(),
                  is_shared ? fs::perms::owner_all | fs::perms::group_all : fs::perms::owner_all);
  const fs::path file = scratch.path() / "scheduler.log";
  const mode_t usual = umask(022);
  const Log log(file);
  fs::rename(file, scratch.path() / "scheduler.log.1");
  log.line(Level::info, "after the rotation");
  log.flush();
  umask(usual);
  CHECK(((fs::status(file).permissions() & fs::perms::group_write) != fs::perms::none) ==
        is_shared);
}

TEST_CASE_METHOD(WorkingProject, "every table has a primary key, and ours can be dropped",
                 "[switching]") {
  call(computer);
  const std::string tables =
      "SELECT COUNT(*) FROM information_schema.tables t WHERE table_schema = DATABASE() AND ";
  CHECK(query(tables + "NOT EXISTS (SELECT 1 FROM information_schema.statistics s WHERE "
                       "s.table_schema = t.table_schema"
                       " AND s.table_name = t.table_name AND index_name = 'PRIMARY')") == 0);

  CHECK_THAT(allot({"drop-tables"}).output, Has("give --yes"));
  CHECK_THAT(allot({"drop-tables", "--yes"}).output, Has("Dropped"));
  CHECK(query(tables + "table_name LIKE 'allot%'") == 0);
  CHECK(query(tables + "TRUE") == 15);

  computer.finish_all();
  const fleet::Reply reply = call(computer);
  CHECK((reply.acknowledged().size() == 1 && reply.tasks().size() == 1));
}

TEST_CASE_METHOD(Researcher, "the tables of our own life cycle are never dropped", "[switching]") {
  CHECK_THAT(allot("drop-tables --yes").output, Has("nothing was dropped"));
}

TEST_CASE_METHOD(WorkingProject, "the wait that a hasty host is told is enough", "[switching]") {
  configure("<min_sendwork_interval>300</min_sendwork_interval>");
  call(computer);
  execute("UPDATE host SET rpc_time = rpc_time - 290");
  CHECK_THAT(call(computer).messages(), Has("please wait 300 seconds"));
  execute("UPDATE host SET rpc_time = rpc_time - 300");
  CHECK(call(computer).tasks().size() == 1);
}

TEST_CASE_METHOD(WorkingProject,
                 "a host whose results are all invalid is limited, however many it returns at once",
                 "[switching]") {
  configure(
      "<max_wus_to_send>25</max_wus_to_send><allot_limit_risk>0</allot_limit_risk>"
      "<allot_new_account_tasks>0</allot_new_account_tasks><daily_result_quota>500</"
      "daily_result_quota>");
  submit(700, "more");
  computer.seconds = 1e6;
  const int lag = GENERATE(0, 200);  // Of the validator, in results.
  REQUIRE(call(computer).tasks().size() == 100);
  for (int round = 0; round < 4; ++round) {
    computer.finish_all();
    call(computer);
    execute(fmt::format("UPDATE result SET validate_state = 2 WHERE outcome = 1 AND id <= {}",
                        (100 * (round + 1)) - lag));
  }
  CHECK(computer.tasks.size() <= 8);
}

TEST_CASE_METHOD(WorkingProject, "check warns of a class that asks for many CPUs and uses one",
                 "[switching]") {
  define_classes(plan_class("wide", "<min_ncpus>16</min_ncpus><nthreads_cmdline/>") +
                 plan_class("right", "<min_ncpus>16</min_ncpus><max_threads>16</max_threads>"));
  CHECK_THAT(allot({"check"}).output,
             Has(R"("wide" has <min_ncpus> and lacks <max_threads>)") && !Has("right"));
}

}  // namespace
}  // namespace allot::test
