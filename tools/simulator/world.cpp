#include "simulator/world.h"

#include <algorithm>
#include <cmath>

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>

#include "simulator/batches/clairvoyant.h"

namespace allot::simulator {
namespace {

WorldHost make_host(const Scenario& scenario, HostSpec spec, int index, policy::Rng& rng) {
  boost::random::uniform_01<> uniform;
  if (spec.exponential_speeds) {
    constexpr Flops slowest{0.07e9};
    spec.cpu_speed =
        std::max(slowest, spec.cpu_speed * boost::random::exponential_distribution<>()(rng));
  } else if (spec.count > 1) {
    spec.cpu_speed =
        spec.cpu_speed * std::pow(spec.speed_range, (index / (spec.count - 1.0)) - 0.5);
  }
  if (spec.exponential_speeds || spec.speed_range > 1) spec.model.clear();
  const std::uint64_t seed = rng();
  const double speed = std::exp(spec.variation * boost::random::normal_distribution<>()(rng));
  Schedule schedule(spec, scenario.length, rng);
  // A client knows its past only. For the others that is like their future.
  if (spec.periods || spec.nights_off > 0) {
    constexpr Seconds memory = 30 * one_day;
    spec.availability = std::max(0.05, Schedule(spec, memory, rng).on_until(memory) / memory);
  }
  const Seconds joins = scenario.joining * uniform(rng);
  const bool vanishes = scenario.batches.empty() && uniform(rng) < spec.vanishing;
  schedule.confine(joins, scenario.length * (vanishes ? uniform(rng) : 2));
  return {spec, speed, schedule, vanishes, seed};
}

// Exactly that share of each group, at moments at which even the best schedule has work to do.
void let_hosts_vanish(const Scenario& scenario, World& world, policy::Rng& rng) {
  boost::random::uniform_01<> uniform;
  const std::vector<Seconds> best = clairvoyant_times(scenario, world);
  auto host = world.hosts.begin();
  for (const HostSpec& group : scenario.hosts) {
    double to_go = std::round(group.vanishing * group.count);
    for (int left = group.count; left > 0; --left, ++host) {
      if (uniform(rng) * left >= to_go) continue;
      --to_go;
      const std::size_t batch = rng() % best.size();
      host->vanishes = true;
      host->schedule.confine({}, world.batches[batch].submitted + (best[batch] * uniform(rng)));
    }
  }
}

}  // namespace

double draw_size(const AppSpec& app, policy::Rng& rng) {
  return app.true_ratio *
         std::exp(app.spread * (boost::random::normal_distribution<>()(rng) - (app.spread / 2)));
}

Flops batch_speed(const Scenario& scenario, const WorldHost& host) {
  return host.spec.cpu_speed * host.true_speed * scenario.apps.front().versions.front().speed;
}

World make_world(const Scenario& scenario, policy::Rng& rng) {
  World world;
  for (const HostSpec& spec : scenario.hosts) {
    for (int i = 0; i < spec.count; ++i) world.hosts.push_back(make_host(scenario, spec, i, rng));
  }
  if (scenario.batches.empty()) return world;

  const Seconds time_of_day = one_day * boost::random::uniform_01<>()(rng);
  const AppSpec& app = scenario.apps.front();
  for (const BatchSpec& spec : scenario.batches) {
    const Seconds submitted =
        scenario.step * std::ceil((spec.submitted + time_of_day) / scenario.step);
    WorldBatch& batch = world.batches.emplace_back(WorldBatch{submitted, spec.quorum});
    for (int job = 0; job < spec.jobs; ++job)
      batch.jobs.push_back(app.estimate * draw_size(app, rng));
  }
  let_hosts_vanish(scenario, world, rng);
  return world;
}

}  // namespace allot::simulator
