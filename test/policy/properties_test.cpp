// Invariants over seeded random hosts, projects and queues. They are checked on the reply's text,
// with the client's own arithmetic.
#include <random>

#include <fmt/format.h>

#include "support/cards.h"
#include "support/catch.h"
#include "support/scenario.h"

namespace allot::test {
namespace {

constexpr std::uint64_t cases = 1500;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : rng_(seed) {}

  int upto(int most) { return static_cast<int>(rng_() % static_cast<std::uint64_t>(most + 1)); }
  bool one_in(int n) { return upto(n - 1) == 0; }

  // Spread evenly over the orders of magnitude, and exact in a request's six decimals.
  double between(double low, double high) {
    return std::round(low * std::pow(high / low, upto(1000) / 1000.0) * 1e6) / 1e6;
  }

 private:
  std::mt19937_64 rng_;
};

struct World {
  Scenario scenario;
  Card card = nvidia();
  int per_reply = 0;
  int in_progress = 0;
  int quota = 0;
};

void roll_computer(Dice& dice, World& world) {
  fleet::Computer& computer = world.scenario.computer;
  computer.client = dice.one_in(3) ? std::array{6, 12, 34} : std::array{7, 20, 5};
  computer.platforms = {linux_64, linux_32};
  computer.cpus = 1 + dice.upto(7);
  computer.speed = dice.between(5e8, 2e10);
  computer.memory = dice.between(1e9, 6e10);
  computer.disk_free = dice.between(2e9, 5e11);
  computer.dcf = dice.between(0.05, 50);
  computer.on_frac = dice.between(0.01, 1);
  computer.active_frac = dice.between(0.5, 1);
  computer.seconds = dice.one_in(6) ? 0 : dice.between(1, 3e5);
  computer.instances = dice.upto(computer.cpus);
  world.card.count = dice.upto(2);
  world.card.seconds = dice.between(1, 1e5);
  world.card.instances = dice.upto(world.card.count);
  computer.gpus_xml = world.card.xml();
}

World roll_world(std::uint64_t seed) {
  Dice dice(seed);
  World world;
  Scenario& scenario = world.scenario;
  roll_computer(dice, world);
  world.per_reply = dice.one_in(4) ? 1 + dice.upto(5) : 0;
  world.in_progress = dice.one_in(4) ? 1 + dice.upto(5) : 0;
  world.quota = dice.one_in(4) ? 2 + dice.upto(5) : 0;
  scenario.config = fmt::format(
      "<max_wus_to_send>{}</max_wus_to_send><max_wus_in_progress>{}</max_wus_in_progress>"
      "<daily_result_quota>{}</daily_result_quota>"
      "<version_select_random_factor>{}</version_select_random_factor>",
      world.per_reply, world.in_progress, world.quota, dice.between(0.01, 100));

  scenario.hold(dice.upto(3), scenario.add_version().id, 10);
  scenario.add_version("", linux_32);
  for (const char* name : {"sse3", "mt", "cuda_fermi", "opencl_nvidia"}) {
    if (dice.one_in(2)) scenario.add_version(name);
  }
  for (const AppVersion& version : scenario.catalog.apps.at(first_app).versions) {
    if (dice.one_in(4)) scenario.measure(version.id, dice.between(1e8, 1e11), dice.upto(40));
  }
  for (int batch = dice.upto(4); batch >= 0; --batch) {
    scenario.add_jobs(1 + dice.upto(25), dice.between(100, 3e4),
                      {.priority = dice.upto(2),
                       .memory = {dice.between(1e7, 8e9)},
                       .disk = {dice.between(1e6, 1e10)},
                       .delay_bound = std::round(dice.between(1, 60)) * one_day});
  }
  return world;
}

// A task as the client understands it from the reply.
struct Received {
  bool on_gpu = false;
  std::string version;
  double instances = 0;
  double duration = 0;
  double memory = 0;
  double disk = 0;
  double due = 0;
};

std::vector<Received> receive(const fleet::Reply& reply, const fleet::Computer& computer) {
  const auto key = [](const xml::Element& element) {
    return element["platform"].text() + ' ' + element["plan_class"].text();
  };
  const auto value = [](const xml::Element& element) { return element.number().value_or(-1); };
  std::map<std::string, xml::Element> versions;
  std::map<std::string, xml::Element> workunits;
  for (const xml::Element& version : reply.all("app_version")) versions[key(version)] = version;
  for (const xml::Element& job : reply.all("workunit")) workunits[job["name"].text()] = job;

  const double dcf = reply["dont_use_dcf"] ? 1 : computer.dcf;
  const double availability = std::max(0.01, computer.on_frac * computer.active_frac);
  std::vector<Received> tasks;
  for (const xml::Element& result : reply.all("result")) {
    const xml::Element version = versions.at(key(result));
    const xml::Element job = workunits.at(result["wu_name"].text());
    const bool on_gpu = bool(version["coproc"]);
    tasks.push_back({on_gpu, key(result),
                     value(on_gpu ? version["coproc"]["count"] : version["avg_ncpus"]),
                     value(job["rsc_fpops_est"]) / value(version["flops"]) * dcf / availability,
                     value(job["rsc_memory_bound"]), value(job["rsc_disk_bound"]),
                     value(result["report_deadline"]) - static_cast<double>(number(noon))});
  }
  return tasks;
}

// Returns what stopped the fill, if anything did.
Verdict check_fill(const Plan& plan, std::span<const Received> tasks, Resource resource,
                   Demand wanted) {
  const bool asked = wanted.open();
  for (const Received& task : tasks) {
    if (task.on_gpu != (resource != cpu_resource)) continue;
    REQUIRE(wanted.open());  // Or the fill would have been complete without this task.
    wanted.seconds -= {task.instances * task.duration};
    wanted.instances -= {task.instances};
  }
  const auto fill = std::ranges::find(plan.fills, resource, &Fill::resource);
  REQUIRE((fill != plan.fills.end()) == asked);
  const Verdict stop = asked ? fill->stopped_by : std::nullopt;
  REQUIRE(stop.has_value() == wanted.open());
  return stop;
}

TEST_CASE("a fill is the shortest that meets the request, or names what stopped it", "[policy]") {
  std::multiset<Reason> reasons;
  for (std::uint64_t seed = 0; seed < cases; ++seed) {
    INFO("seed " << seed);
    const World world = roll_world(seed);
    const fleet::Computer& computer = world.scenario.computer;
    const Decision decision = world.scenario.decide(seed);
    const std::vector<Received> tasks = receive(decision.reply, computer);

    for (std::size_t i = 0; i < tasks.size(); ++i) {
      REQUIRE(decision.plan.tasks[i].duration.count() == Approx(tasks[i].duration).epsilon(1e-9));
    }
    if (world.card.count > 0) {
      check_fill(decision.plan, tasks, 1, {{world.card.seconds}, {world.card.instances}});
    }
    const Verdict stop =
        check_fill(decision.plan, tasks, cpu_resource, {{computer.seconds}, {computer.instances}});
    if (!stop) continue;
    reasons.insert(stop->reason);
    REQUIRE((stop->reason != Reason::no_jobs || tasks.size() == world.scenario.jobs.size()));
  }
  // The cases are neither all easy nor all alike.
  CHECK(reasons.size() < cases * 3 / 4);
  CHECK(std::set(reasons.begin(), reasons.end()).size() >= 7);
}

TEST_CASE("no limit is exceeded", "[policy]") {
  for (std::uint64_t seed = 0; seed < cases; ++seed) {
    INFO("seed " << seed);
    const World world = roll_world(seed);
    const fleet::Computer& computer = world.scenario.computer;
    const std::vector<Received> tasks = receive(world.scenario.decide(seed).reply, computer);

    double disk = 0;
    std::ptrdiff_t on_cpu = 0;
    std::map<std::string, int> by_version;
    for (const Received& task : tasks) {
      REQUIRE(task.memory <= 0.9 * computer.memory);
      REQUIRE(task.duration <= task.due);
      disk += task.disk;
      on_cpu += task.on_gpu ? 0 : 1;
      const int processors = task.on_gpu ? world.card.count : computer.cpus;
      REQUIRE((world.quota == 0 || ++by_version[task.version] <= world.quota * processors));
    }
    REQUIRE(disk <= computer.disk_free - gigabyte.value);
    REQUIRE((world.per_reply == 0 || std::ssize(tasks) <= 1L * world.per_reply * computer.cpus));
    if (world.in_progress > 0 && on_cpu > 0) {
      REQUIRE(on_cpu + std::ssize(world.scenario.held) <= 1L * world.in_progress * computer.cpus);
    }
  }
}

TEST_CASE("chance ranks and never excludes", "[policy]") {
  for (std::uint64_t seed = 0; seed < cases / 3; ++seed) {
    INFO("seed " << seed);
    World world = roll_world(seed);
    world.scenario.config += "<allot_explore_versions>0</allot_explore_versions>";
    world.scenario.held.clear();  // Their estimates would depend on the version that is chosen.
    const Decision lucky = world.scenario.decide(seed);
    world.scenario.config += "<version_select_random_factor>0</version_select_random_factor>";
    const Decision sober = world.scenario.decide(seed);

    REQUIRE(lucky.plan.tasks.empty() == sober.plan.tasks.empty());
    REQUIRE(lucky.plan.candidates.size() == sober.plan.candidates.size());
    for (std::size_t i = 0; i < lucky.plan.candidates.size(); ++i) {
      const Candidate& candidate = lucky.plan.candidates[i];
      REQUIRE((candidate.factor >= 0.1 && candidate.factor <= 10));
      REQUIRE(candidate.refusal.has_value() == sober.plan.candidates[i].refusal.has_value());
      REQUIRE(candidate.speed.expected == sober.plan.candidates[i].speed.expected);
    }
  }
}

TEST_CASE("the easiest job of a kind is no harder than any of that kind", "[policy]") {
  Dice dice(1);
  for (std::uint64_t i = 0; i < cases; ++i) {
    const SendableResult job{.estimate = {dice.between(1, 1e18)},
                             .memory = {dice.between(0.1, 1e12)},
                             .disk = {dice.between(0.1, 1e12)},
                             .delay_bound = Seconds{dice.between(1, 1e8)}};
    SendableResult easiest = easiest_like(job);
    REQUIRE((easiest.estimate <= job.estimate && easiest.memory <= job.memory &&
             easiest.disk <= job.disk && easiest.delay_bound >= job.delay_bound));
    easiest.delay_bound = job.delay_bound;
    REQUIRE(bucket_of(easiest) == bucket_of(job));
  }
}

}  // namespace
}  // namespace allot::test
