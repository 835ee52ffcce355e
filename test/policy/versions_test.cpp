#include "policy/random.h"
#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

constexpr const char* no_randomness =
    "<version_select_random_factor>0</version_select_random_factor>";

int times_chosen(const Scenario& scenario, VersionId version, int requests) {
  int times = 0;
  for (int seed = 0; seed < requests; ++seed) {
    if (scenario.decide(static_cast<std::uint64_t>(seed)).chosen().id == version) ++times;
  }
  return times;
}

TEST_CASE("the draw that once gave r=-1.391884 leaves a lone version chosen", "[policy]") {
  const double draw = -1.391884 - 1;
  CHECK(policy::random_factor(1.0, 1, draw) == 0.1);

  Scenario scenario;
  scenario.config = "<version_select_random_factor>1.0</version_select_random_factor>";
  scenario.computer.speed = 45.66e9;
  scenario.add_version();
  scenario.add_jobs(1);
  int as_unlucky = 0;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const Decision decision = scenario.decide(seed);
    REQUIRE(decision.count() == 1);
    REQUIRE(decision.reply["app_version"]["flops"].number() == 45.66e9);
    if (decision.chosen().factor == 0.1) ++as_unlucky;
  }
  CHECK(as_unlucky > 0);
}

TEST_CASE("the random factor is bounded, centred on 1, and narrows with samples", "[policy]") {
  const double spread = GENERATE(0.1, 1.0, 100.0);
  policy::Rng rng(1);
  int above = 0;
  for (int i = 0; i < 4000; ++i) {
    policy::Rng twin = rng;
    const double factor = policy::random_factor(spread, 1, rng);
    REQUIRE((factor >= 0.1 && factor <= 10));
    REQUIRE(std::abs(policy::random_factor(spread, 50, twin) - 1) <= std::abs(factor - 1));
    if (factor > 1) ++above;
  }
  CHECK(above == Approx(2000).margin(150));
  CHECK(policy::random_factor(0, 1, rng) == 1);
  CHECK(Settings{}.random_factor == 0.1);
}

TEST_CASE("without chance the fastest version wins, and the log compares them", "[policy]") {
  Scenario scenario;
  scenario.config = no_randomness;
  scenario.measure(scenario.add_version().id, 45.66e9, 20);
  const VersionId faster = scenario.add_version("", linux_32).id;
  scenario.measure(faster, 50e9);
  scenario.computer.platforms = {linux_64, linux_32};
  scenario.add_jobs(1);

  CHECK(times_chosen(scenario, faster, 20) == 20);
  const std::string log = scenario.decide().log;
  CHECK_THAT(log, Has("[version] Comparing AV#1 (45.66 GFLOP) against AV#2 (50.00 GFLOP)"));
  CHECK_THAT(log,
             Has("Not selected, AV#1 r*45.66 GFLOP <= Best AV 50.00 GFLOP (r=1.000000, n=20)"));
}

TEST_CASE("a failing version is passed over, and now and then retried", "[policy]") {
  Scenario scenario;
  const VersionId failing = scenario.add_version("mt").id;
  scenario.host_versions[failing] = {.daily_quota = 1};
  scenario.add_jobs(1);
  CHECK(scenario.decide().chosen().id == failing);  // It is the only one.

  scenario.add_version();
  const int retries = times_chosen(scenario, failing, 1000);
  CHECK((retries > 0 && retries < 30));
  CHECK_THAT(scenario.decide().log, Has("App version AV#1 is failing on HOST#9"));
}

TEST_CASE("the faster version is used, except for a job too big for it", "[policy]") {
  Scenario scenario;
  const VersionId wide = scenario.add_version().id;
  const VersionId fast = scenario.add_version("", linux_32).id;
  scenario.measure(wide, 1e9);
  scenario.measure(fast, 3e9);
  scenario.computer.platforms = {linux_64, linux_32};
  scenario.add_jobs(1);
  CHECK(times_chosen(scenario, fast, 200) >= 190);

  scenario.add_jobs(1, 1000, {.memory = gigabyte * 3});
  scenario.add_jobs(1);
  scenario.computer.seconds = 1e4;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Decision decision = scenario.decide(seed);
    REQUIRE(decision.chosen(1).id == wide);
    REQUIRE(decision.chosen(2).id == fast);
  }
}

TEST_CASE("a host that misdescribes itself gets only what it can run", "[policy]") {
  Scenario scenario;
  scenario.add_jobs(1);
  SECTION("the native platform is preferred when the project says so") {
    const VersionId native = scenario.add_version("", "windows_arm64").id;
    const VersionId emulated = scenario.add_version("sse3", "windows_intelx86").id;
    scenario.computer.platforms = {"windows_arm64", "windows_intelx86"};
    scenario.config = no_randomness;
    CHECK(scenario.decide().chosen().id == emulated);
    scenario.config = "<prefer_primary_platform/>";
    CHECK(times_chosen(scenario, native, 50) == 50);
  }
  SECTION("a host without vendor or features gets the plain version") {
    const VersionId plain = scenario.add_version().id;
    scenario.add_version("sse3");
    scenario.computer.vendor = scenario.computer.model = scenario.computer.features = "";
    CHECK(times_chosen(scenario, plain, 50) == 50);
  }
}

TEST_CASE("which versions may run a job", "[policy]") {
  Scenario scenario;
  scenario.computer.seconds = 1e4;
  const VersionId old = scenario.add_version().id;
  AppVersion& newest = scenario.add_version();
  newest.number = 101;
  App& app = scenario.catalog.apps.at(first_app);

  SECTION("a pinned job's version is not reused for the next job, nor the other way round") {
    scenario.add_jobs(1);
    scenario.add_jobs(1, 1000, {.pinned_number = 100});
    scenario.add_jobs(1, 1000, {.pinned_number = 555});
    scenario.add_jobs(1);
    CHECK(scenario.decide().reply.each("result", "version_num") ==
          std::vector<std::string>{"101", "100", "101"});
  }
  SECTION("deprecating the newest brings back the one before") {
    newest.deprecated = true;
    scenario.add_jobs(1);
    CHECK(scenario.decide().chosen().id == old);
  }
  SECTION("a homogeneous job keeps its version, even a deprecated one") {
    app.homogeneous_version = app.versions[0].deprecated = true;
    scenario.add_jobs(1, 1000, {.homogeneous_version = old});
    CHECK(scenario.decide().chosen().id == old);
    scenario.computer.platforms = {"anonymous"};
    scenario.computer.versions_xml = declared("app1", 100, 1e9);
    CHECK(scenario.decide().stop() == Reason::other_version_pinned);
  }
  SECTION("a beta version needs consent, and does not hide the released one from the rest") {
    newest.beta = true;
    scenario.add_jobs(1);
    CHECK(scenario.decide().chosen().id == old);
    scenario.project_preferences = "<allow_beta_work>1</allow_beta_work>";
    CHECK(scenario.decide().chosen().id == newest.id);
  }
  SECTION("client limits") {
    scenario.add_jobs(1);
    newest.min_client = client_version(7, 20, 6);
    CHECK_THAT(scenario.decide().reply.messages(), Has("needs BOINC 7.20.6 or later"));
    newest.min_client = newest.max_client = client_version(7, 20, 5);
    CHECK(scenario.decide().count() == 1);
    newest.max_client = client_version(7, 20, 4);
    CHECK(scenario.decide().stop() == Reason::client_too_new);
  }
}

TEST_CASE("when the best version's quota runs out, the next best takes over", "[policy]") {
  Scenario scenario;
  scenario.config = std::string(no_randomness) + "<daily_result_quota>2</daily_result_quota>";
  scenario.add_version();
  scenario.add_version("sse3");
  scenario.add_jobs(10);
  scenario.computer.cpus = 1;
  scenario.computer.seconds = 1e5;

  const Decision decision = scenario.decide();

  CHECK(decision.reply.each("result", "plan_class") ==
        std::vector<std::string>{"sse3", "sse3", "", ""});
  CHECK(decision.stop() == Reason::daily_quota);
}

TEST_CASE("an anonymous host gets only what it declares", "[policy]") {
  Scenario scenario;
  const AppId other = scenario.add_app().id;
  scenario.add_version("", linux_64, other);
  scenario.add_jobs(5, 1000, {.app = other});
  scenario.add_jobs(5);
  scenario.computer.platforms = {"anonymous", linux_64};
  scenario.computer.seconds = 1e5;
  scenario.computer.gpus_xml = nvidia().xml();
  scenario.computer.versions_xml = declared("gone", 1, 1e9) + declared("app1", 602, 1e9) +
                                   declared("app1", 603, 2e9) + declared("app1", 700, 9e9, "ATI");

  const Decision decision = scenario.decide();
  CHECK(decision.reply.each("result", "version_num") == std::vector<std::string>(5, "603"));
  CHECK(decision.reply.each("workunit", "app_name") == std::vector<std::string>(5, "app1"));
  CHECK_FALSE(decision.reply["app_version"]);
  CHECK_FALSE(decision.reply["no_rsc_apps"]);

  scenario.catalog.apps.at(first_app).min_version = 604;
  CHECK_THAT(scenario.decide().reply.messages(),
             Has("needs version 6.04, your app_info.xml has 6.03"));
}

}  // namespace
}  // namespace allot::test
