#include "base/text.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

constexpr std::array client_6_12{6, 12, 34};
constexpr std::array client_7_20{7, 20, 5};

double logged_number(const std::string& log, std::string_view before) {
  const std::string_view rest = after(log, before);
  return to_number(rest.substr(0, rest.find_first_of(" \n"))).value_or(-1);
}

TEST_CASE("the Einstein@Home log's estimate comes out, with its phrases", "[policy]") {
  Scenario scenario;
  scenario.add_version();
  scenario.add_jobs(2, 7639.12);
  scenario.computer.client = client_6_12;
  scenario.computer.dcf = 1.156106;
  scenario.computer.active_frac = 0.999854;
  scenario.computer.on_frac = 0.986984;
  scenario.computer.seconds = 55.93;
  scenario.computer.gpus_xml = nvidia().xml();

  const std::string log = scenario.decide().log;

  CHECK(logged_number(log, "est. duration for WU 1: unscaled 7639.12 scaled ") ==
        Approx(8949.40).margin(0.02).epsilon(0));
  CHECK_THAT(log, Has("] [send] CPU: req 55.93 sec, 0.00 instances; est delay 0.00\n"));
  CHECK_THAT(log, Has("] [send] CUDA: req 1.00 sec, 0.00 instances; est delay 0.00\n"));
  CHECK_THAT(log, Has("] [send] active_frac 0.999854 on_frac 0.986984 DCF 1.156106\n"));
  CHECK_THAT(log, Has("] [version] Best version of app app1 is AV#1 (1.00 GFLOPS)\n"));
  CHECK_THAT(log, Has("] [HOST#9] Sending [RESULT#1 task1] (est. dur. 8949.4"));
  CHECK(Pattern(R"(^[0-9]{4}-[0-9-]{5} [0-9:]{8}\.[0-9]{4} \[PID=[0-9 ]{5,}\] )").found_in(log));
}

TEST_CASE("NumberFields, with a DCF of 35.52, gets 2 tasks and not 19", "[policy]") {
  Scenario scenario;
  scenario.add_version();
  scenario.add_jobs(50, 2'510'769.0 / 19 / 35.52);
  scenario.computer.client = GENERATE(client_6_12, client_7_20);
  scenario.computer.dcf = 35.52;
  scenario.computer.seconds = 69'736.27;
  scenario.computer.instances = 2;

  const Decision decision = scenario.decide();

  CHECK(decision.count() == 2);
  CHECK(decision.reply["app_version"]["flops"].number() == 1e9);
  CHECK_FALSE(decision.reply["dont_use_dcf"]);
}

TEST_CASE("SIMAP, with a DCF of 0.70, gets 7 tasks and not 5", "[policy]") {
  Scenario scenario;
  scenario.add_version();
  scenario.add_jobs(50, 27'270.0 / 5 / 0.70);
  scenario.computer.client = GENERATE(client_6_12, client_7_20);
  scenario.computer.cpus = GENERATE(1, 4);
  scenario.computer.dcf = 0.70;
  scenario.computer.seconds = 34'402.22;
  scenario.computer.instances = 1;

  CHECK(scenario.decide().count() == 7);
}

TEST_CASE("a correction counts once", "[policy]") {
  const auto [client, samples, turned_off, duration] =
      GENERATE(table<std::array<int, 3>, double, bool, double>({
          {client_7_20, 11, true, 500},    // The APR holds the correction.
          {{7, 0, 28}, 11, true, 500},     // The first client that can be told so.
          {{7, 0, 27}, 11, false, 1500},   // This one will apply DCF whatever we say.
          {client_7_20, 10, false, 3000},  // Nothing is measured yet.
      }));
  Scenario scenario;
  scenario.measure(scenario.add_version().id, 2e9, samples);
  scenario.add_jobs(1);
  scenario.computer.client = client;
  scenario.computer.dcf = 3;

  const Decision decision = scenario.decide();

  CHECK(bool(decision.reply["dont_use_dcf"]) == turned_off);
  CHECK(decision.plan.tasks.at(0).duration.count() == Approx(duration));
}

TEST_CASE("a host with one measured and one new version always gets dont_use_dcf", "[policy]") {
  Scenario scenario;
  scenario.config =
      "<version_select_random_factor>1</version_select_random_factor>"
      "<allot_explore_versions>0</allot_explore_versions>";
  scenario.measure(scenario.add_version().id, 1.1e9);
  scenario.add_version("sse3");
  scenario.add_jobs(1);
  scenario.computer.dcf = 5;

  std::set<VersionId> chosen;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Decision decision = scenario.decide(seed);
    chosen.insert(decision.chosen().id);
    REQUIRE(decision.reply["dont_use_dcf"]);
    REQUIRE(decision.plan.tasks[0].duration == decision.plan.tasks[0].unscaled);
  }
  CHECK(chosen.size() == 2);

  scenario.computer.seconds = 0;
  CHECK(scenario.decide().reply["dont_use_dcf"]);
  scenario.computer.platforms = {"unheard-of"};
  CHECK(scenario.decide().reply["dont_use_dcf"]);
}

TEST_CASE("speed comes from the host, else the version, else the benchmark", "[policy]") {
  const auto [config, host_samples, version_samples, flops] =
      GENERATE(table<std::string, double, double, double>({
          {"", 11, 101, 3e9},
          {"", 10, 101, 0.5e9},
          {"", 10, 100, 1e9},
          {"<rte_no_stats/>", 11, 101, 1e9},
          {"<estimate_flops_from_hav_pfc/>", 11, 101, 4e9},
      }));
  Scenario scenario;
  scenario.config = config;
  AppVersion& version = scenario.add_version();
  version.pfc_samples = version_samples;
  version.pfc_mean = 2;
  scenario.measure(version.id, 3e9, host_samples);
  scenario.host_versions[version.id].pfc.mean = 0.25;
  scenario.add_jobs(1);

  CHECK(scenario.decide().reply["app_version"]["flops"].number().value_or(0) == Approx(flops));
}

TEST_CASE("an APR is held to 250 times the projection", "[policy]") {
  Scenario scenario;
  scenario.measure(scenario.add_version().id, 1e15);
  scenario.add_jobs(1);

  CHECK(scenario.decide().chosen().speed.expected.value == Approx(250e9));
}

TEST_CASE("a task of four threads counts four times", "[policy]") {
  Scenario scenario;
  scenario.add_version("mt");
  scenario.add_jobs(30, 4 * 1700);
  scenario.computer.seconds = 38'016;
  scenario.computer.instances = 4;

  const Decision decision = scenario.decide();

  CHECK(decision.count() == 6);
  CHECK(decision.plan.tasks[0].duration.count() == Approx(1700));
}

TEST_CASE("a nonsensical peak speed gets a sane default", "[policy]") {
  const auto decide_with = [](const std::string& peak) {
    Scenario scenario;
    scenario.config = "<allot_limit_risk>0</allot_limit_risk>";
    AppVersion& version = scenario.add_version("cuda_fermi");
    version.pfc_samples = 1000;  // So that the estimate rests on the peak.
    version.pfc_mean = 5;
    scenario.add_jobs(100, 20'000);
    Card card = nvidia();
    card.peak = peak;
    card.seconds = 4500;
    scenario.computer.gpus_xml = card.xml();
    return scenario.decide();
  };
  const Decision ordinary = decide_with("1e11");
  const Decision decision = decide_with(GENERATE("4e22", "0", "-1", "nan", "inf", ""));

  CHECK(ordinary.count() == 5);
  CHECK(decision.count() == 5);
  CHECK(decision.plan.tasks[0].duration == ordinary.plan.tasks[0].duration);
}

TEST_CASE("an anonymous host's APR reaches it through the job's figures", "[policy]") {
  Scenario scenario;
  scenario.computer.platforms = {"anonymous"};
  scenario.computer.versions_xml = declared("app1", 603, 2e9);
  scenario.computer.seconds = 250;
  scenario.add_jobs(10, 800);
  scenario.measure(VersionId{1'000'002}, 8e9);

  const Decision decision = scenario.decide();

  // The client divides by the 2 GFLOPS that it declared.
  CHECK(decision.reply["workunit"]["rsc_fpops_est"].number().value_or(0) == Approx(100 * 2e9));
  CHECK(decision.reply["workunit"]["rsc_fpops_bound"].number().value_or(0) == Approx(1000 * 2e9));
  CHECK(decision.count() == 3);
  CHECK(decision.chosen().usage.peak.value == 1e9);  // Without it the validator learns no APR.
}

}  // namespace
}  // namespace allot::test
