// The tutorial's day, with real clients and default options.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "config/project.h"
#include "stack/network.h"
#include "support/admin.h"

namespace allot::test {
namespace {

constexpr const char* growth_program = R"(#!/usr/bin/env python3
import sys
from model import doubling_time

rate, start = float(sys.argv[1]), float(sys.argv[2])
print(rate, start, doubling_time(rate))
)";

constexpr const char* growth_model = R"(import math


def doubling_time(rate):
    return round(math.log(2) / math.log(1 + rate), 2)
)";

struct ResearchDay : Admin {
  ResearchDay() {
    write_file(folder() / "growth.py", growth_program);
    write_file(folder() / "model/__init__.py", growth_model);
    std::string sweep = "rate,start\n";
    for (int start = 10; start <= 120; start += 10) {
      for (const char* rate : {"0.02", "0.01", "0", "0.05", "0.1"})
        sweep += fmt::format("{},{}\n", rate, start);
    }
    write_file(folder() / "sweep.csv", sweep);
    succeeds({"init", "--url", fmt::format("http://127.0.0.1:{}/", stack::free_port())});
    succeeds({"up", "--clients", "2"});
  }

  [[nodiscard]] std::string shell(const std::string& line) const {
    return run({.arguments = {"sh", "-c", line}, .directory = folder()}).output;
  }
};

TEST_CASE_METHOD(ResearchDay,
                 "a sweep with a bug is watched, mended, retried, collected and deleted",
                 "[a_research_day]") {
  succeeds({"app", "add", "growth", "growth.py", "model"});
  succeeds({"submit", "growth", "--table", "sweep.csv", "--batch", "sweep", "--command-line",
            "{rate} {start}"});
  fails({"wait", "sweep", "--timeout", "4m"}, "48 of 60 jobs done");

  const auto failed =
      nlohmann::json::parse(succeeds({"jobs", "sweep", "--state", "failed", "--json"}))["jobs"];
  REQUIRE(failed.size() == 12);
  for (const auto& job : failed) {
    CHECK(job["row"]["rate"] == "0");
    CHECK(job["attempts"].size() == 2);
    CHECK_THAT(job.value("reason", ""), Has("ZeroDivisionError"));
  }
  CHECK_THAT(succeeds({"logs", "sweep_3"}),
             Has("Traceback (most recent call last)") && Has("in doubling_time"));

  // The project is moved, and its clients come back with it.
  succeeds({"down"});
  const fs::path elsewhere = folder().parent_path() / "elsewhere";
  fs::rename(folder(), elsewhere);
  move_to(elsewhere);
  succeeds({"up"});

  write_file(folder() / "model/__init__.py",
             replace_all(growth_model, "    return",
                         "    if rate == 0:\n        return math.inf\n    return"));
  succeeds({"version", "add", "growth", "1.01", "growth.py", "model"});
  CHECK(succeeds({"retry", "sweep"}) == "Retrying 12 jobs.");
  succeeds({"collect", "sweep", "out", "--timeout", "4m"});
  const std::string merged = shell("for n in $(seq 60); do cat out/$n/stdout; done");
  CHECK(split(merged, "\n").size() == 60);
  CHECK(merged == shell("tail -n +2 sweep.csv | tr , ' ' | xargs -n 2 python3 growth.py"));
  CHECK(shell("grep -c ,done, out/manifest.csv") == "60\n");

  const std::string logs = shell("cat log_*/client?.out");
  CHECK_THAT(logs, Has("Computation for task sweep_3_0 finished") && !Has("Unrecoverable error") &&
                       !Has("backoff"));
  CHECK_THAT(shell("cd clients/client1 && boinccmd --unix_domain --get_project_status"),
             Has("nrpc_failures: 0") && Has("jobs failed: 0"));

  succeeds({"delete", "sweep", "--yes"});
  CHECK(
      shell(
          "find upload results download templates -type f ! -name 'growth_10*' ! -name no_outputs")
          .empty());
}

}  // namespace
}  // namespace allot::test
