// The run-time model and what rests on it, without a database.
#include <random>

#include "policy/estimates/measurement.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

using State = Sample::State;

double time_limit(const Decision& decision) {
  return decision.reply["workunit"]["rsc_fpops_bound"].number().value_or(0) /
         decision.reply["app_version"]["flops"].number().value_or(1);
}

double estimate(const Scenario& scenario) {
  return scenario.decide().plan.tasks.at(0).duration.count();
}

// One version, and jobs that are estimated at 1000 seconds.
struct Learning : Scenario {
  Learning() { add_jobs(200); }
  VersionId version = add_version().id;
};

TEST_CASE_METHOD(Learning, "a slow-down is believed after three results", "[policy]") {
  returned(version, 60, 1000);
  returned(version, 2, 5000);
  CHECK(estimate(*this) < 1200);
  returned(version, 1, 5000);
  CHECK(estimate(*this) == Approx(5000));
}

TEST_CASE_METHOD(Learning, "one absurdly slow result barely counts", "[policy]") {
  returned(version, 30, 1000);
  returned(version, 1, 1e7);
  CHECK(estimate(*this) < 1300);
}

TEST_CASE_METHOD(Learning, "a few four-second tasks do not flood a new host", "[policy]") {
  computer.seconds = 10'000;
  returned(version, 4, 4);
  CHECK(decide().count() < 30);

  returned(version, 30, 4);
  CHECK(estimate(*this) == Approx(4));  // Lasting evidence is believed.
  CHECK(time_limit(decide()) >= 2000);  // But a job of the estimated length would survive.
}

TEST_CASE("twenty tasks that end early do not spoil what fifty others have taught", "[policy]") {
  Scenario scenario;
  const VersionId version = scenario.add_version().id;
  scenario.add_jobs(200, 1000);
  scenario.computer.seconds = 36'000;
  if (GENERATE(false, true)) {
    scenario.returned(version, 50, 3600, State::valid);
  } else {
    scenario.measure(version, 1e9 / 3.6);  // They were returned before Allot was installed.
  }
  const bool flagged = GENERATE(false, true);
  scenario.returned(version, 20, 10, flagged ? State::outlier : State::pending);

  const Decision decision = scenario.decide();

  CHECK(decision.count() >= 10);
  CHECK(decision.count() <= (flagged ? 10 : 20));
  CHECK(time_limit(decision) > 3600);
}

TEST_CASE("a new GPU version's time limit spares its tasks, and few go out", "[policy]") {
  Scenario scenario;
  AppVersion& version = scenario.add_version("cuda_fermi");
  if (GENERATE(false, true)) {  // Its statistics may come from far better cards.
    version.pfc_samples = 1000;
    version.pfc_mean = 1;
  }
  scenario.add_jobs(200, 1e5);
  Card card = nvidia();
  card.peak = "1e13";
  card.seconds = 86'400;
  scenario.computer.gpus_xml = card.xml();
  scenario.computer.seconds = 0;

  const Decision decision = scenario.decide();
  CHECK(time_limit(decision) > 1000);
  CHECK(decision.reply["workunit"]["rsc_fpops_bound"].number() == 20 * 1e15);
  CHECK(decision.count() == 2);
  CHECK(decision.stop() == Reason::unproven_limit);

  scenario.returned(version.id, 3, 1000, State::pending, 1e5);
  CHECK(scenario.decide().reply["workunit"]["rsc_fpops_bound"].number() == 1e15);
  CHECK(scenario.decide().count() > 10);
}

TEST_CASE_METHOD(Learning, "an unproven estimate still allows two tasks for each instance",
                 "[policy]") {
  jobs.clear();
  add_jobs(100, GENERATE(10.0, 1e5));
  computer.seconds = 2e6;
  computer.instances = 4;
  const std::size_t count = decide().count();
  CHECK((count >= 8 && count <= 32));

  config = "<allot_limit_risk>0</allot_limit_risk>";
  CHECK(decide().count() > count);
}

TEST_CASE_METHOD(Learning, "correcting the job estimates tenfold kills no healthy task",
                 "[policy]") {
  // Jobs take 1000 seconds. Their bound is ten times their estimate, before and after.
  const double wrong = GENERATE(100.0, 10'000.0);
  if (GENERATE(false, true)) {
    returned(version, 64, 1000, State::valid, wrong);
  } else {
    measure(version, wrong * 1e6);
  }
  for (int result = 0; result < 70; ++result) {
    INFO("after " << result << " corrected jobs");
    REQUIRE(time_limit(decide()) > 1500);
    returned(version, 1, 1000);
  }
  CHECK(estimate(*this) == Approx(1000));
}

TEST_CASE_METHOD(Learning, "a task that the time limit killed raises the limit", "[policy]") {
  returned(version, 30, 1000);
  const double limit = time_limit(decide());
  returned(version, 1, limit, State::killed);
  CHECK(time_limit(decide()) >= 2 * limit * 0.999);

  config = "<allot_extend_time_limits>0</allot_extend_time_limits>";
  CHECK(time_limit(decide()) < 2 * limit * 0.999);
}

TEST_CASE_METHOD(Learning, "a figure that says the host is too slow does not lock it out",
                 "[policy]") {
  for (SendableResult& job : jobs) job.delay_bound = Seconds{3000};
  computer.instances = 4;
  SECTION("another host's") { votes.push_back({.version = version, .seconds_per_flop = 5e-9}); }
  SECTION("its own, after a day") {
    returned(version, 1, 20'000);
    CHECK(decide().stop() == Reason::deadline);
    runtimes[version].updated = later(noon, -one_day);
  }
  SECTION("an impossible one") {
    returned(version, 1, 1e-320);
    computer.instances = 1;
  }
  CHECK(decide().count() == 1);
}

TEST_CASE("statistics can be turned off for one app", "[policy]") {
  Scenario scenario;
  const AppId other = scenario.add_app().id;
  scenario.measure(scenario.add_version().id, 1e10);
  scenario.measure(scenario.add_version("", linux_64, other).id, 1e10);
  scenario.add_jobs(1);
  scenario.add_jobs(1, 1000, {.app = other});
  scenario.computer.seconds = 1e5;
  const auto speeds = [&] { return scenario.decide().reply.each("app_version", "flops"); };

  scenario.config = "<allot_rte_no_stats_app>app1</allot_rte_no_stats_app>";
  CHECK(speeds() == std::vector<std::string>{"1000000000.000000", "10000000000.000000"});
  scenario.config = "<rte_no_stats/>";
  CHECK(speeds() == std::vector<std::string>(2, "1000000000.000000"));
  CHECK_FALSE(scenario.decide().reply["dont_use_dcf"]);
}

TEST_CASE_METHOD(Learning, "a new version starts from the best prior", "[policy]") {
  const auto vote = [&](double seconds) {
    votes.push_back({.version = VersionId{2}, .seconds_per_flop = seconds / 1e12});
  };
  add_version().number = 101;
  SECTION("the host's previous version") {
    returned(version, 5, 3000);
    vote(500);
    CHECK(estimate(*this) == Approx(3000));
  }
  SECTION("the median of like hosts") {
    for (const double seconds : {1.0, 2000.0, 2100.0}) vote(seconds);
    CHECK(estimate(*this) == Approx(2000));
  }
  SECTION("but one of them cannot shut the others out") {
    vote(1e9);
    CHECK(estimate(*this) == Approx(4000));
  }
}

TEST_CASE_METHOD(Learning, "an old client's DCF and the model do not both correct in full",
                 "[policy]") {
  computer.client = {6, 12, 34};
  computer.dcf = 10;
  returned(version, 3, 10'000);

  CHECK(estimate(*this) == Approx(10'000).epsilon(0.15));
  CHECK_FALSE(decide().reply["dont_use_dcf"]);
}

TEST_CASE_METHOD(Learning, "an unmeasured version gets one trial, until the evidence is in",
                 "[policy]") {
  plan_classes = plan_class("modest", "<projected_flops_scale>0.01</projected_flops_scale>");
  const VersionId modest = add_version("modest").id;
  computer.seconds = 5000;
  const auto tasks_of_it = [&] {
    return std::ranges::count(decide().reply.each("result", "plan_class"), "modest");
  };
  CHECK(tasks_of_it() == 0);  // The best guess goes first.
  returned(version, 5, 1000);
  REQUIRE(tasks_of_it() == 1);

  SECTION("not while one is out") { hold(1, modest); }
  SECTION("not once it has proved slow") { returned(modest, 1, 9000); }
  SECTION("not once it has failed twice") { returned(modest, 2, 0, State::error); }
  SECTION("not once like hosts have found it slow") {
    votes.assign(3, {.version = modest, .seconds_per_flop = 9e-9});
  }
  SECTION("not without chance") {
    config = "<version_select_random_factor>0</version_select_random_factor>";
  }
  SECTION("not if turned off") { config = "<allot_explore_versions>0</allot_explore_versions>"; }
  CHECK(tasks_of_it() == 0);
}

TEST_CASE_METHOD(Learning, "deadlines allow for the spread of run times", "[policy]") {
  computer.cpus = 1;
  computer.seconds = 2e6;
  const auto tasks_sent_after = [&](double quick, double slow) {
    runtimes.clear();
    for (int i = 0; i < 20; ++i) returned(version, 1, i % 2 == 0 ? slow : quick);
    return decide().count();
  };
  // Thirty of the mean fit in the week.
  CHECK(tasks_sent_after(20'000, 20'000) >= 28);
  CHECK(tasks_sent_after(2000, 38'000) <= 18);
}

TEST_CASE_METHOD(Learning, "under workload_sim, other projects' tasks count too", "[policy]") {
  computer.cpus = 1;
  computer.seconds = 1e5;
  measure(version, 1e9);
  // It has 1500 seconds to spare, and is due an hour after our tasks.
  computer.extra_xml = "<in_progress_results><ip_result><report_deadline>" +
                       std::to_string(number(noon) + 608'400) +
                       "</report_deadline><time_remaining>605000</time_remaining></ip_result>"
                       "</in_progress_results>";
  CHECK(decide().count() == 100);

  config = "<workload_sim/>";
  CHECK(decide().count() == 3);
  CHECK(decide().reply["send_full_workload"]);
}

TEST_CASE("a run of failures ends with a success, or with a valid one after invalid ones",
          "[policy]") {
  using enum Sample::State;
  const auto [states, streak] = GENERATE(table<std::vector<State>, int>({
      {{valid, error, killed, invalid}, 3},
      {{error, error, pending}, 0},
      {{error, pending, error}, 1},
      {{invalid, invalid, pending, pending}, 2},
      {{invalid, invalid, valid, pending}, 0},
  }));
  std::vector<Sample> samples;
  for (const State state : states) samples.push_back({.state = state});
  CHECK(policy::failure_streak(samples) == streak);
}

TEST_CASE("a measurement lies among its samples, and ignores those that were unlearnt",
          "[policy]") {
  std::mt19937_64 rng(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<Sample> all;
    std::vector<Sample> kept;
    for (std::size_t i = 0, size = 1 + (rng() % Runtime::window); i < size; ++i) {
      const Seconds elapsed{std::exp(static_cast<double>(rng() % 1000) / 100)};
      all.push_back({.state = i > 0 && rng() % 4 == 0 ? State::invalid : State::valid,
                     .estimate = {1},
                     .elapsed = elapsed});
      if (all.back().is_timed()) kept.push_back(all.back());
    }
    const policy::Measurement measured = policy::measure(all, {});
    const auto [least, most] = std::ranges::minmax(kept, {}, &Sample::elapsed);
    REQUIRE(measured.seconds_per_flop == policy::measure(kept, {}).seconds_per_flop);
    REQUIRE(measured.seconds_per_flop >= least.elapsed.count() * 0.999);
    REQUIRE(measured.seconds_per_flop <= most.elapsed.count() * 1.001);
    REQUIRE((std::isfinite(measured.spread) && measured.spread > 0));
  }
}

}  // namespace
}  // namespace allot::test
