// A batch outlives a host that stops with its tasks, with real clients and default options.
#include <thread>

#include "base/text.h"
#include "config/project.h"
#include "stack/network.h"
#include "support/admin.h"

namespace allot::test {
namespace {

TEST_CASE_METHOD(Admin, "a batch is done long before the deadline of a frozen client's tasks",
                 "[a_frozen_client]") {
  write_file(folder() / "nap", "#!/bin/sh\nsleep 5; echo $1\n");
  succeeds({"init", "--url", fmt::format("http://127.0.0.1:{}/", stack::free_port())});
  succeeds({"up"});
  succeeds({"app", "add", "nap", "nap"});
  succeeds({"submit", "nap", "--batch", "b", "--count",
            std::to_string(4 * std::thread::hardware_concurrency()), "--", "{n}"});
  succeeds({"up", "--clients", "2"});
  const fs::path logs = config::log_directory(folder());
  REQUIRE(eventually([&] { return contains(read_file(logs / "client2.out"), "Starting task"); }));

  const pid_t frozen = recorded_process(folder() / "run/client2.pid");
  kill(frozen, SIGSTOP);
  const Run collected = allot({"collect", "b", "out", "--timeout", "5m"});
  kill(frozen, SIGCONT);

  const std::string log = read_file(logs / "scheduler.log");
  INFO(collected.output << log);
  CHECK(collected.status == 0);
  CHECK_THAT(log, Has("gets a backup copy"));
  for (const char* job : {"1", "2", "3", "4"})
    CHECK(trim(read_file(folder() / "out" / job / "stdout")) == job);
}

}  // namespace
}  // namespace allot::test
