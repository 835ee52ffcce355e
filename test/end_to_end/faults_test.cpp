#include "base/text.h"
#include "support/catch.h"
#include "support/servers/web.h"

namespace allot::test {
namespace {

Run fault_test(const std::string& options) {
  Command command{{sibling_program("allot-faults"), "--deadline", "4"}};
  for (const std::string_view word : split(options, " ")) command.arguments.emplace_back(word);
  return run(command);
}

TEST_CASE("with every sort of fault, nothing is lost or sent twice, and every answer is right",
          "[faults]") {
  const Run trial = fault_test("--requests 10000 --faults 11 --seed 1");
  INFO(trial.output);
  CHECK(trial.status == 0);
  CHECK_THAT(trial.output, Has("No violation.") && Has("full_disk"));
  for (const char* fault : {"server_killed", "server_frozen", "database_killed", "database_frozen",
                            "cut_midway", "cut_before_commit", "cut_after_commit", "failing_writes",
                            "deadlock", "disk_crowded_by_uploads"}) {
    CHECK_THAT(trial.output, Has(fault));
  }
}

TEST_CASE("the same holds on three Galera nodes, of which one is killed", "[galera]") {
  const Run trial = fault_test("--galera --requests 5000 --faults 8 --seed 1");
  INFO(trial.output);
  CHECK(trial.status == 0);
  CHECK_THAT(trial.output, Has("No violation.") && Has("database_killed"));
}

TEST_CASE("the checker finds a fault that is planted in the scheduler", "[faults]") {
  const auto [plant, found] = GENERATE(table<std::string, std::string>({
      {"early-acknowledgement", "acknowledged and not stored"},
      {"unconditional-claim", "sent to two hosts"},
      {"writable-uploads", "a wrong answer"},
  }));
  const Run trial =
      fault_test("--requests 5000 --jobs 1000 --faults 0 --patience 0 --plant " + plant);
  CHECK(trial.status == 1);
  CHECK_THAT(trial.output, Has("VIOLATION: " + found));
}

}  // namespace
}  // namespace allot::test
