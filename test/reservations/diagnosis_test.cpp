// What the commands say of dedicated hosts. They go by the real clock, so these stories end now.
#include "base/clock.h"
#include "base/text.h"
#include "support/catch.h"
#include "support/lab.h"

namespace allot::test {
namespace {

TimePoint minutes_ago(int minutes) { return current_time() - std::chrono::minutes{minutes}; }

TEST_CASE("a job on dedicated hosts has its true state and reason", "[reserved_findings]") {
  Lab lab({1}, minutes_ago(3));
  lab.set_policy(
      "PREEMPTPOLICY SUSPEND\nQOSCFG[both] QFLAGS=PREEMPTOR,PREEMPTEE\nCLASSCFG[any] "
      "QDEF=both\nCLASSCFG[plain]");
  lab.submit({"A", "any", 0, 50});
  lab.wait(2);
  lab.submit({"low", "any", 0, 1});
  CHECK_THAT(lab.allot("explain --job low"),
             Has("none would take it just now. Running tasks have a higher priority"));

  lab.submit({"high", "any", 0, 90});
  lab.wait(1);
  lab.submit({"B", "plain"});
  CHECK_THAT(lab.allot("explain --job B"), Has("CPUs are promised to a suspended task"));
  CHECK_THAT(lab.allot("explain --job A"), Has("It is suspended") && Has("A_0   suspended"));
  CHECK_THAT(lab.allot("jobs A --state suspended"), Has("a job of higher priority has its CPUs"));

  lab.execute("UPDATE host SET rpc_time = rpc_time - 700");
  CHECK_THAT(lab.allot("explain --job B"), Has("no host has called lately"));
}

TEST_CASE("a silent host and the reservation that it leaves partial are findings",
          "[reserved_findings]") {
  Lab lab({1, 1}, minutes_ago(12));
  (void)lab.allot("version deprecate wide 1.00");  // No host here can run it.
  lab.set_policy("SRCFG[r] TASKCOUNT=2 PERIOD=INFINITY CLASSLIST=app");
  lab.poll_all();
  lab.pass(Seconds{720});
  lab.poll(1);
  CHECK_THAT(lab.allot("check"),
             Has("the dedicated host 1 (user1s-computer) has not polled for 12 min") &&
                 Has("the reservation r holds 1 of the 2 tasks that it wants now"));
  lab.poll(0);
  CHECK(lab.allot("check") == "No faults found.\n");
}

TEST_CASE("a task that overruns into a reservation is a finding", "[reserved_findings]") {
  Lab lab({1}, minutes_ago(2));
  (void)lab.allot("version deprecate wide 1.00");  // No host here can run it.
  lab.set_policy("SRCFG[r] PERIOD=INFINITY HOSTLIST=1 CLASSLIST=app");
  lab.submit({"A"});
  lab.run_life_cycle();
  lab.wait(1);
  CHECK(lab.allot("check") == "No faults found.\n");
  lab.set_policy("SRCFG[r] PERIOD=INFINITY HOSTLIST=1 CLASSLIST=wide");
  lab.wait(1);
  CHECK_THAT(lab.allot("check"), Has("the task A_0 has run into the reservation r on host 1"));
}

TEST_CASE("check holds reservations.cfg against the hosts, the users and config.xml",
          "[reserved_findings]") {
  Lab lab({2, 4}, minutes_ago(0));
  lab.configure("<min_sendwork_interval>90</min_sendwork_interval>");
  lab.set_policy("GROUPCFG[lab] USERS=1,77\nSRCFG[r] TASKCOUNT=8 RESOURCES=PROCS:1 GROUPLIST=lab");
  CHECK_THAT(lab.allot("check"),
             Has("reservations.cfg:2: RMPOLLINTERVAL is 60 seconds") &&
                 Has("reservations.cfg:3: there is no user 77") &&
                 Has("reservations.cfg:4: reservation r wants 8 CPUs, and its hosts have 6"));
  write_file(lab.folder() / "reservations.cfg", "SRCFG[r] TASKCOUNT=1 CLASSLIST=app\n");
  CHECK_THAT(lab.allot("check"), Has("reservations.cfg:1: reservation r can have no host"));
}

}  // namespace
}  // namespace allot::test
