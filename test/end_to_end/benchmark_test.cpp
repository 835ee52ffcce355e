// The benchmark's counting. No test goes by its speeds.
#include "support/admin.h"
#include "support/catch.h"

namespace allot::test {
namespace {

TEST_CASE("the benchmark of submission counts the stored jobs", "[benchmark]") {
  CHECK_THAT(run({{sibling_program("allot-bench"), "--submit", "30", "--json"}}).output,
             Has(R"("jobs_stored": 30.000)"));
}

TEST_CASE("the benchmark counts the work that was done", "[benchmark]") {
  const Run bench = run({{sibling_program("allot-bench"), "--jobs", "100", "--hosts", "10",
                          "--tasks", "2", "--rounds", "8", "--in-flight", "1", "--json"}});

  CHECK(bench.status == 0);
  // The jobs last for the unmeasured round and four of the eight.
  CHECK_THAT(bench.output, Has(R"("requests": 80.000)") && Has(R"("filled_percent": 50.000)"));
}

TEST_CASE("in the benchmark two schedulers take turns on one queue", "[benchmark]") {
  const std::string sched = sibling_program("allot-sched");
  Command command{{sibling_program("allot-bench"), "--against", sched, "--jobs", "15", "--unusable",
                   "50", "--apps", "3", "--versions", "7", "--hosts", "4", "--rounds", "1",
                   "--in-flight", "1", "--json"}};
  if (GENERATE(false, true)) command.arguments.emplace_back("--cgi");

  // Each takes four jobs to warm up, so the rival's own round is one short.
  CHECK_THAT(run(command).output,
             Has(R"("filled_percent": 100.000)") && Has(R"("rival_filled_percent": 75.000)"));
}

TEST_CASE("the benchmark takes whole jobs to their answers", "[benchmark]") {
  CHECK_THAT(run({{sibling_program("allot-bench"), "--whole-job", "--jobs", "25", "--hosts", "4",
                   "--tasks", "3", "--json"}})
                 .output,
             Has(R"("answers_kept": 25.000)"));
}

TEST_CASE("in the benchmark a host that has had every job gets none", "[benchmark]") {
  CHECK_THAT(run({{sibling_program("allot-bench"), "--spent", "--jobs", "20", "--json"}}).output,
             Has(R"("requests": 5.000)") && Has(R"("filled_percent": 0.000)"));
}

}  // namespace
}  // namespace allot::test
