// What became of a run's batches, in enough detail to work out its figures again.
#pragma once

#include "simulator/batches/batch_server.h"
#include "simulator/metrics.h"

namespace allot::simulator {

// Times are counted from the start of the run.
struct BatchRecord {
  struct Batch {
    Seconds submitted{};
    Seconds time{};  // Until the end of the run, if it was not done by then.
    Seconds best_time{};
    std::vector<Seconds> ends;
    std::optional<double> error_at_half;  // Of the time left, as a share of the truth.
  };
  struct Task {
    std::size_t batch = 0;
    std::size_t job = 0;  // In its batch.
    HostId host{};
    Seconds sent{};
    std::optional<Seconds> received;
    Seconds computed{};
    bool counted = false;
  };

  std::vector<Batch> batches;
  std::vector<Task> tasks;
};

[[nodiscard]] BatchRecord record_of(const Scenario& scenario, const World& world,
                                    const BatchServer& server, const Totals& totals);

[[nodiscard]] Metrics metrics_of(const BatchRecord& record);

}  // namespace allot::simulator
