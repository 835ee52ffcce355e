// Random policies and histories, with lost replies, silent hosts, restarts and two servers.
#include <cstdlib>
#include <random>

#include "support/catch.h"
#include "support/invariants.h"

namespace allot::test {
namespace {

class History {
 public:
  // Some histories run through midnight, when the bookings roll.
  History(unsigned seed, Coverage& coverage)
      : random_(seed),
        hour_(seed % 3 == 0 ? 23 : 9),
        lab_({2, 4, 2, 3}, later(monday, Seconds{hour_ * 3600})),
        coverage_(coverage) {
    lab_.set_policy(policy(seed % 4 != 1));
    lab_.poll_all();
    lab_.hosts[1].pace = 0.7;
  }

  void step() {
    lab_.pass(Seconds{number_to(25)});
    if (one_in(5)) submit();
    if (one_in(40)) lab_.restart(index_below(2));
    if (one_in(10)) lab_.run_life_cycle();
    if (one_in(120)) silent_until_.at(index_below(4)) = later(lab_.now, Seconds{number_to(1500)});
    const std::size_t host = turn_++ % 4;
    if (lab_.now >= silent_until_.at(host)) poll(host, !one_in(10));
  }

  // Without reservations or faults, every job ends well, and no host has paid for a preemption.
  void drain() {
    lab_.set_policy(classes_);
    for (int round = 0; round < 400 && unfinished() > 0; ++round) {
      lab_.pass(Seconds{150});
      lab_.poll_all();
      lab_.run_life_cycle();
    }
    CHECK(unfinished() == 0);
    CHECK(lab_.query("SELECT COUNT(*) FROM result WHERE outcome = 3") == 0);
    CHECK(lab_.query("SELECT MIN(max_jobs_per_day) FROM host_app_version") >= 500);
  }

 private:
  int number_to(int most) {
    return static_cast<int>(index_below(static_cast<std::size_t>(most) + 1));
  }
  std::size_t index_below(std::size_t count) { return random_() % count; }
  bool one_in(std::size_t count) { return index_below(count) == 0; }
  std::string any_of(const std::vector<std::string>& choices) {
    return choices[index_below(choices.size())];
  }

  double unfinished() {
    return lab_.query("SELECT COUNT(*) FROM workunit WHERE canonical_resultid = 0");
  }

  std::string policy(bool suspends) {
    classes_ = fmt::format(
        "PREEMPTPOLICY {}\nMAXPREEMPTIONS 2\nQOSCFG[high] QFLAGS=PREEMPTOR\nQOSCFG[low] "
        "QFLAGS=PREEMPTEE\n"
        "CLASSCFG[urgent] QDEF=high\nCLASSCFG[filler] QDEF=low\nCLASSCFG[plain]\nGROUPCFG[lab] "
        "USERS=1\n",
        suspends ? "SUSPEND" : "REQUEUE");
    std::string text = classes_;
    for (const char* name : {"first", "second", "third"}) {
      const auto add = [&](const std::string& attributes) {
        text += fmt::format("SRCFG[{}] {}\n", name, attributes);
      };
      add(fmt::format("TASKCOUNT={}", 2 + number_to(2)));
      add(any_of({"RESOURCES=PROCS:1", "RESOURCES=PROCS:1;MEM:2000 TPN=2", "RESOURCES=PROCS:2"}));
      add(any_of({"CLASSLIST=urgent-,filler+", "CLASSLIST=urgent- GROUPLIST=lab",
                  "CLASSLIST=plain=,filler", "CLASSLIST=!plain GROUPLIST=lab-"}));
      add(any_of({"", "FLAGS=SPACEFLEX", "FLAGS=SPACEFLEX"}));
      const int minute = number_to(29);
      add(any_of(
          {"", "PERIOD=INFINITY",
           fmt::format("STARTTIME={0}:{1}:00 ENDTIME={0}:{2}:00", hour_, minute, minute + 30)}));
    }
    return text;
  }

  void submit() {
    LabJob job{fmt::format("job{}", ++jobs_), any_of({"urgent", "filler", "filler", "plain"})};
    job.submitter = 1 + number_to(1);
    job.priority = number_to(job.job_class == "urgent" ? 30 : 5);
    job.seconds = 120 + number_to(job.job_class == "urgent" ? 600 : 1500);
    job.gigabytes = one_in(5) ? 4 : 1;
    job.app = one_in(5) ? "wide" : "app";
    lab_.submit(job);
  }

  void poll(std::size_t host, bool delivered) {
    const Poll poll{host, delivered, lab_.nodes()};
    const fleet::Reply reply = lab_.poll(host, index_below(2), delivered);
    INFO("poll " << turn_ << " of host " << host + 1 << ":\n" << reply.messages());
    check_invariants(lab_, poll, coverage_);
    if (!delivered && !reply.tasks().empty()) ++coverage_["a lost reply that mattered"];
  }

  std::mt19937 random_;
  int hour_;
  Lab lab_;
  Coverage& coverage_;
  std::string classes_;
  std::array<TimePoint, 4> silent_until_{};
  std::size_t turn_ = 0;
  int jobs_ = 0;
};

TEST_CASE("the invariants of reservations hold after every poll", "[histories]") {
  const char* wanted = std::getenv("ALLOT_TEST_HISTORIES");  // NOLINT(concurrency-mt-unsafe)
  Coverage coverage;
  for (unsigned seed = 1; seed <= (wanted != nullptr ? std::stoul(wanted) : 4); ++seed) {
    INFO("seed " << seed);
    History history(seed, coverage);
    for (int step = 0; step < 400; ++step) history.step();
    history.drain();
  }
  for (const char* event :
       {"two reservations on a host", "a reservation placed beside tasks",
        "a reservation with a suspended task", "a task started on a reserved host", "a suspension",
        "a suspension before a reservation", "a requeue", "a deadline moved out", "a silent host",
        "a partial reservation", "a lost reply that mattered"}) {
    INFO(event);
    CHECK(coverage[event] > 0);
  }
}

}  // namespace
}  // namespace allot::test
