// All that chance decides before a run: the hosts, and the batches' jobs. It is the same under
// either rules.
#pragma once

#include <vector>

#include "simulator/uptime.h"

namespace allot::simulator {

inline constexpr TimePoint epoch{std::chrono::seconds{1'800'000'000}};

struct WorldHost {
  HostSpec spec;          // With its own benchmark and availability.
  double true_speed = 1;  // Relative to what its figures say.
  Schedule schedule;
  bool vanishes = false;
  std::uint64_t seed = 0;
};

struct WorldBatch {
  Seconds submitted{};
  int quorum = 1;
  std::vector<Fpops> jobs;  // Their true sizes.
};

struct World {
  std::vector<WorldHost> hosts;  // The first has the id 1, and so has the first batch.
  std::vector<WorldBatch> batches;
};

[[nodiscard]] World make_world(const Scenario& scenario, policy::Rng& rng);

// A job's true size over its estimate.
[[nodiscard]] double draw_size(const AppSpec& app, policy::Rng& rng);

// Of one of its CPUs, with the version that runs the batches.
[[nodiscard]] Flops batch_speed(const Scenario& scenario, const WorldHost& host);

}  // namespace allot::simulator
