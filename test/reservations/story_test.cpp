// Dedicated hosts, step by step.
#include "base/text.h"
#include "support/catch.h"
#include "support/lab.h"

namespace allot::test {
namespace {

using Set = std::set<std::string>;

constexpr const char* preempting = R"(
QOSCFG[high] QFLAGS=PREEMPTOR
QOSCFG[low] QFLAGS=PREEMPTEE
CLASSCFG[urgent] QDEF=high
CLASSCFG[filler] QDEF=low
)";

// One CPU, on which a filler runs.
struct OneCpu : Lab {
  explicit OneCpu(const std::string& policy, const LabJob& filler = {"A", "filler"}) : Lab({1}) {
    set_policy(preempting + policy);
    submit(filler);
    wait(2);
    REQUIRE(running_on(0) == Set{"A_0"});
  }
};

TEST_CASE("floating reservations do not forget a suspended task", "[reservations]") {
  constexpr std::int64_t cb = 1;
  constexpr std::int64_t ck = 2;
  Lab lab({2, 2, 2, 2});
  lab.set_policy(chemistry_policy +
                 std::string("PREEMPTPOLICY SUSPEND\nGROUPCFG[cb] USERS=1\nGROUPCFG[ck] USERS=2"));
  lab.poll_all();
  const auto wait = [&](int minutes) {
    for (int i = 0; i < minutes; ++i) {
      lab.wait(1);
      REQUIRE(lab.reservations_on(0) == Set{"dayjobs"});
    }
  };

  // A and B share the first node, and others like B fill the rest.
  lab.submit({"A", "prefinity", ck, 5});
  lab.poll(0);
  for (int i = 1; i <= 6; ++i) lab.submit({fmt::format("other{}", i), "long", cb});
  for (const std::size_t host : {3U, 2U, 1U}) lab.poll(host);
  lab.submit({"B", "long", cb});
  wait(1);
  REQUIRE(lab.running_on(0) == Set{"A_0", "B_0"});
  CHECK(lab.reservations_on(2) == Set{"anorgjobs"});

  lab.submit({.name = "C", .job_class = "short", .submitter = ck, .seconds = 600});
  wait(5);
  CHECK(lab.running_on(0) == Set{"A_0", "B_0"});
  CHECK_THAT(lab.log(), Has("has priority 5, and needs more than 5 to preempt"));
  wait(1);
  CHECK(lab.running_on(0) == Set{"B_0", "C_0"});
  CHECK_THAT(lab.log(), Has("suspending [RESULT#1 A_0] of class prefinity and priority 5"));

  // The second reservation loses a node, and would like this one.
  lab.hosts[3].computer.cpus = 1;
  lab.submit({"B2", "long", cb, 1000});
  for (int minute = 1; minute < 10; ++minute) {
    wait(1);
    CHECK(lab.running_on(0) == Set{"B_0", "C_0"});
  }
  wait(1);
  CHECK(lab.running_on(0) == Set{"A_0", "B_0"});
  wait(1);
  CHECK(lab.hosts[0].computer.tasks == std::vector<std::string>{"A_0", "B_0"});
  CHECK(lab.query("SELECT server_state FROM result WHERE name = 'B2_0'") == 2);
  CHECK(lab.hosts[0].computer.workload.at("B_0").deadline ==
        lab.query("SELECT report_deadline FROM result WHERE name = 'B_0'"));
}

TEST_CASE("a requeued job starts again, and has lost none of its tries", "[reservations]") {
  OneCpu lab("PREEMPTPOLICY REQUEUE\nMAXPREEMPTIONS 1");
  lab.execute("UPDATE workunit SET max_error_results = 0, max_total_results = 1");
  const double quota = lab.query("SELECT max_jobs_per_day FROM host_app_version");
  lab.submit({"C", "urgent", 0, 9, 300});
  lab.wait(2);
  CHECK(lab.running_on(0) == Set{"C_0"});
  CHECK(lab.query("SELECT max_jobs_per_day FROM host_app_version") == quota);

  lab.run_life_cycle();
  lab.wait(5);
  CHECK(lab.running_on(0) == Set{"A_1"});

  lab.submit({"D", "urgent", 0, 999});
  lab.wait(2);
  CHECK(lab.running_on(0) == Set{"A_1"});
}

TEST_CASE("a task is suspended only so often", "[reservations]") {
  OneCpu lab("PREEMPTPOLICY SUSPEND\nMAXPREEMPTIONS 2");
  for (const char* name : {"C", "D", "E"}) lab.submit({name, "urgent", 0, 9, 120});
  lab.wait(20);
  CHECK(lab.running_on(0) == Set{"A_0"});
  CHECK(lab.query("SELECT COUNT(*) FROM result WHERE outcome = 1") == 2);
}

TEST_CASE("a suspended task keeps its memory, and does not time out", "[reservations]") {
  OneCpu lab("PREEMPTPOLICY SUSPEND", {.name = "A",
                                       .job_class = "filler",
                                       .seconds = 600,
                                       .gigabytes = 2,
                                       .delay_bound = Seconds{1200}});
  lab.submit({.name = "big", .job_class = "urgent", .priority = 9, .gigabytes = 3});
  lab.wait(1);
  CHECK(lab.running_on(0) == Set{"A_0"});
  CHECK_THAT(lab.log(), Has("of memory to start at once"));

  lab.submit({"C", "urgent", 0, 9, 1800});
  for (int minute = 0; minute < 40; ++minute) {
    lab.wait(1);
    lab.run_life_cycle();
  }
  CHECK(lab.query("SELECT outcome FROM result WHERE name = 'A_0'") == 1);
  CHECK(lab.query("SELECT COUNT(*) FROM result") == 3);
}

TEST_CASE("after a lost reply, the preemptor and the steering are sent again", "[reservations]") {
  OneCpu lab(GENERATE("PREEMPTPOLICY SUSPEND", "PREEMPTPOLICY REQUEUE"));
  lab.submit({"C", "urgent", 0, 9});
  lab.poll(0, 0, false);
  CHECK(lab.running_on(0) == Set{"A_0"});
  lab.pass(Seconds{60});
  lab.poll(0, 1);
  CHECK(lab.running_on(0) == Set{"C_0"});
}

TEST_CASE("a task that is uploading holds no CPU, and one that is overdue does", "[reservations]") {
  OneCpu lab("", {.name = "A", .seconds = 100});
  lab.submit({"B"});
  fleet::Computer& computer = lab.hosts[0].computer;
  computer.workload.clear();
  computer.seconds = 1;
  computer.instances = GENERATE(0, 1);
  lab.pass(Seconds{60});
  CHECK(lab.send(computer.request()).tasks().size() ==
        static_cast<std::size_t>(computer.instances));
}

TEST_CASE("nothing is preempted while another host has room", "[reservations]") {
  Lab lab({1, 1});
  lab.set_policy(preempting + std::string("PREEMPTPOLICY SUSPEND"));
  lab.submit({"A", "filler"});
  lab.wait(2);
  lab.submit({"C", "urgent", 0, 9});
  lab.wait(1);
  CHECK(lab.running_on(0) == Set{"A_0"});
  CHECK(lab.running_on(1) == Set{"C_0"});
  CHECK_THAT(lab.log(), Has("kept for the next call of host 2"));
}

TEST_CASE("a preemptor gets a free CPU before another submitter's preemptee",
          "[reservations][shares]") {
  Lab lab({1});
  lab.execute("INSERT INTO user_submit (user_id, quota) VALUES (1, 1)");
  lab.set_policy(preempting + std::string("QOSCFG[both] QFLAGS=PREEMPTOR,PREEMPTEE\n"
                                          "CLASSCFG[middling] QDEF=both"));
  const std::int64_t owner = GENERATE(0, 1);
  lab.submit({"A", GENERATE("filler", "middling"), 1 - owner});
  lab.submit({"C", "urgent", owner, 9});
  CHECK(lab.poll(0).tasks() == std::vector<std::string>{"C_0"});
}

TEST_CASE("a job goes where its affinity is highest", "[reservations]") {
  Lab lab({1, 1, 1});
  lab.set_policy("SRCFG[last] HOSTLIST=1 CLASSLIST=app-\nSRCFG[first] HOSTLIST=3 CLASSLIST=app+");
  lab.poll_all();
  for (const std::size_t host : {2U, 1U, 0U}) {
    const std::string name = fmt::format("job{}", host);
    lab.submit({name});
    lab.wait(1);
    CHECK(lab.running_on(host) == Set{name + "_0"});
  }
}

TEST_CASE("a task is not started if it would run into a reservation", "[reservations]") {
  Lab lab({1});
  lab.set_policy("SRCFG[seminar] STARTTIME=10:00:00 ENDTIME=11:00:00 HOSTLIST=1 CLASSLIST=wide");
  lab.submit({.name = "long", .seconds = 3700});
  CHECK_THAT(lab.poll(0).messages(), Has("into reservation seminar, which begins in"));
  lab.submit({.name = "short", .seconds = 3500});
  lab.poll(0);
  CHECK(lab.running_on(0) == Set{"short_0"});

  lab.pass(Seconds{3600});
  CHECK_THAT(lab.poll(0).messages(), Has("is kept out by reservation seminar"));
  lab.pass(Seconds{3600});
  lab.poll(0);
  CHECK(lab.running_on(0) == Set{"long_0"});
}

TEST_CASE("a reservation waits for a task that has overrun into it", "[reservations]") {
  OneCpu lab("SRCFG[r] STARTTIME=9:10:00 HOSTLIST=1 CLASSLIST=urgent",
             {.name = "A", .seconds = 300});
  lab.hosts[0].pace = 0.1;
  lab.submit({"B", "urgent"});
  lab.wait(15);
  CHECK(lab.reservations_on(0) == Set{"r"});
  CHECK(lab.hosts[0].computer.tasks == std::vector<std::string>{"A_0"});
}

TEST_CASE("only a floating reservation leaves a silent host", "[reservations]") {
  const bool floats = GENERATE(false, true);
  Lab lab({1, 1});
  lab.set_policy(std::string("SRCFG[r] TASKCOUNT=1 PERIOD=INFINITY") +
                 (floats ? " FLAGS=SPACEFLEX" : ""));
  lab.poll_all();
  REQUIRE(lab.reservations_on(0) == Set{"r"});
  lab.pass(Seconds{601});
  lab.poll(1);
  CHECK(lab.reservations_on(1).contains("r") == floats);
  CHECK(project::read_bookings(lab.database(), lab.dedicated_hosts(), lab.now).at(0).is_partial() !=
        floats);
}

TEST_CASE("an owner preempts in its reservation if that is allowed", "[reservations]") {
  const bool allowed = GENERATE(false, true);
  OneCpu lab(std::string("GROUPCFG[lab] USERS=1\nSRCFG[r] HOSTLIST=1 OWNER=GROUP:lab GROUPLIST=lab "
                         "CLASSLIST=filler") +
             (allowed ? " FLAGS=OWNERPREEMPT" : ""));
  lab.submit({"mine", "", 1, 9});
  lab.wait(1);
  CHECK(lab.running_on(0) == Set{allowed ? "mine_0" : "A_0"});
}

TEST_CASE("the wall-clock limit has its grace, and leaves out suspension", "[reservations]") {
  OneCpu lab("PREEMPTPOLICY SUSPEND\nCLASSCFG[filler] MAX.WCLIMIT=10:00 WCOVERRUN=5:00");
  lab.submit({"C", "urgent", 0, 9, 1200});
  lab.wait(34);
  CHECK(lab.running_on(0) == Set{"A_0"});
  lab.wait(2);
  CHECK(lab.running_on(0).empty());
  lab.run_life_cycle();
  CHECK_THAT(lab.allot("jobs A"),
             Has("failed") && Has("it was stopped at the wall-clock limit of its class"));
  CHECK(lab.query("SELECT MIN(max_jobs_per_day) FROM host_app_version") >= 500);
  CHECK(lab.query("SELECT COUNT(*) FROM result") == 2);
}

TEST_CASE("time that a host was off does not count against the limit", "[reservations]") {
  OneCpu lab("CLASSCFG[filler] MAX.WCLIMIT=3:00:00");
  lab.now = later(lab.now, one_day);
  lab.wait(2);
  CHECK(lab.running_on(0) == Set{"A_0"});
}

TEST_CASE("a new reservation gets a busy host as its tasks end", "[reservations]") {
  Lab lab({1, 2});
  lab.set_policy("");
  for (int i = 0; i < 20; ++i)
    lab.submit({.name = fmt::format("job{}", i), .seconds = 200.0 + (70 * i)});
  lab.wait(1);
  lab.set_policy("SRCFG[r] PERIOD=INFINITY HOSTLIST=2 CLASSLIST=wide");
  const auto booking = [&] {
    return project::read_bookings(lab.database(), lab.dedicated_hosts(), lab.now).at(0);
  };
  lab.wait(1);
  CHECK(booking().parts.empty());
  lab.wait(8);
  CHECK_FALSE(booking().is_partial());
  CHECK(lab.running_on(1).empty());
}

// A volunteer would be paced, and asked to call, for the sake of the batches.
constexpr const char* no_finishing = "<allot_finish_batches>0</allot_finish_batches>";

TEST_CASE("without the file, a host gets its true deadlines back", "[reservations]") {
  OneCpu lab("PREEMPTPOLICY SUSPEND");
  lab.submit({"C", "urgent", 0, 9});
  lab.wait(1);
  fs::remove(lab.folder() / "reservations.cfg");
  lab.configure(no_finishing);
  lab.restart(0);
  lab.poll(0, 0, false);
  lab.poll(0);
  for (const char* task : {"A_0", "C_0"}) {
    CHECK(lab.hosts[0].computer.workload.at(task).deadline ==
          lab.query(fmt::format("SELECT report_deadline FROM result WHERE name = '{}'", task)));
  }
  CHECK_FALSE(lab.poll(0)["next_rpc_delay"]);
  CHECK(lab.nodes().empty());

  // Nor does a faulty new file bring the old one back.
  fleet::Computer volunteer = lab.new_computer();
  lab.call(volunteer);
  lab.set_policy("NONSENSE");
  CHECK_FALSE(lab.poll(0)["next_rpc_delay"]);
}

TEST_CASE("a class limits the CPUs of one task", "[reservations]") {
  Lab lab({2});
  lab.set_policy("CLASSCFG[wide] MAX.PROC=1");
  lab.submit({.name = "job", .app = "wide"});
  CHECK_THAT(lab.poll(0).messages(), Has("would use 2 CPUs, and its class allows 1"));
}

TEST_CASE("a dedicated host is polled and gets no buffer; a volunteer is left alone",
          "[reservations]") {
  OneCpu lab("");
  for (const char* name : {"B", "C", "D"}) lab.submit({name});
  const fleet::Reply poll = lab.poll(0);
  CHECK(poll["next_rpc_delay"].number() == 60);
  CHECK(poll.tasks().empty());
  CHECK(poll.messages().empty());

  lab.configure(no_finishing);
  fleet::Computer volunteer = lab.new_computer();
  volunteer.cpus = 1;
  volunteer.seconds = 1e5;
  const fleet::Reply reply = lab.call(volunteer);
  CHECK(reply.tasks().size() == 3);
  CHECK_FALSE(reply["next_rpc_delay"]);
  CHECK_FALSE(reply["send_full_workload"]);
  CHECK(lab.nodes().size() == 1);
}

TEST_CASE("a bad edit is logged, and the last good policy stays in force", "[reservations]") {
  const auto [line, fault] = GENERATE(
      table<std::string, std::string>({{"SRCFG[r] TASKS=2", "unknown attribute TASKS"},
                                       {"SRCFG[r] CLASSLIST=nothing", "unknown class nothing"},
                                       {"NODECFG[77]", "unknown host 77"}}));
  Lab lab({1});
  lab.set_policy("SRCFG[r] HOSTLIST=1 CLASSLIST=wide");
  lab.poll(0);
  lab.set_policy("SRCFG[r] HOSTLIST=1 CLASSLIST=app\n" + line);
  lab.submit({"job"});
  CHECK_THAT(lab.poll(0).messages(), Has("kept out by reservation r"));
  CHECK_THAT(lab.log(), Has("reservations.cfg:4: " + fault));
}

TEST_CASE("a task is not suspended if it would then run into a reservation", "[reservations]") {
  const bool has_time = GENERATE(false, true);
  OneCpu lab("PREEMPTPOLICY SUSPEND\nSRCFG[night] STARTTIME=9:20:30 HOSTLIST=1 CLASSLIST=wide",
             {.name = "A", .job_class = "filler", .seconds = 750});
  lab.submit({"C", "urgent", 0, 9, has_time ? 240.0 : 650.0});
  lab.pass(Seconds{60});
  lab.poll(0);
  CHECK(lab.running_on(0) == Set{has_time ? "C_0" : "A_0"});
  CHECK(contains(lab.log(), "push it into reservation night") != has_time);
  lab.wait(18);
  CHECK(lab.running_on(0).empty());
}

TEST_CASE("a silent host's tasks run elsewhere, and it is told when it returns", "[reservations]") {
  Lab lab({1, 1});
  lab.set_policy("");
  lab.submit({"A"});
  lab.wait(1);
  REQUIRE(lab.running_on(0) == Set{"A_0"});
  for (int minute = 1; minute <= 12; ++minute) {
    CHECK(lab.running_on(1).empty());
    lab.run_life_cycle();
    lab.pass(Seconds{60});
    lab.poll(1);
    lab.run_work(daemons::periodic_work, lab.now);
  }
  CHECK(lab.running_on(1) == Set{"A_1"});
  lab.poll(0);
  CHECK(lab.running_on(0).empty());
}

TEST_CASE("a drained host gives up its tasks and its reservations", "[reservations]") {
  Lab lab({1, 1});
  lab.set_policy("SRCFG[r] TASKCOUNT=1 PERIOD=INFINITY CLASSLIST=app");
  lab.poll_all();
  lab.submit({"A"});
  lab.wait(1);
  REQUIRE(lab.running_on(0) == Set{"A_0"});
  CHECK_THAT(lab.allot("host drain 1"), Has("Its 1 task will run elsewhere"));
  lab.run_life_cycle();
  lab.wait(2);
  CHECK((lab.running_on(0).empty() && lab.reservations_on(0).empty()));
  CHECK(lab.running_on(1) == Set{"A_1"});
  CHECK(lab.reservations_on(1) == Set{"r"});
}

}  // namespace
}  // namespace allot::test
