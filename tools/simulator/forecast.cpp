#include "simulator/forecast.h"

#include <algorithm>
#include <vector>

namespace allot::simulator {
namespace {

// Instances that each take the next task when they fall free.
class Lanes {
 public:
  explicit Lanes(int count) : ends_(static_cast<std::size_t>(count)) {}

  Seconds add(Seconds duration) { return *std::ranges::min_element(ends_) += duration; }
  [[nodiscard]] Seconds first_free() const { return std::ranges::min(ends_); }
  [[nodiscard]] std::span<const Seconds> ends() const { return ends_; }

 private:
  std::vector<Seconds> ends_;
};

}  // namespace

Forecast look_ahead(std::span<Queued> tasks, int instances, double share, Seconds buffer) {
  Seconds others{};
  for (const Queued& task : tasks) others += task.ours ? Seconds{} : task.remaining;

  Lanes all(instances);
  Lanes alone(instances);
  Lanes urgent(instances);
  Seconds ours{};
  int our_tasks = 0;
  for (Queued& task : tasks) {
    all.add(task.remaining);
    if (!task.ours) continue;
    ours += task.remaining;
    ++our_tasks;
    // We have our share for as long as the other projects have work, and everything afterwards.
    const Seconds sharing = std::min(ours / share, ours + others) / instances;
    task.endangered = std::max(alone.add(task.remaining), sharing) > task.due;
    if (task.endangered) urgent.add(task.remaining);
  }

  Forecast forecast{.saturated = all.first_free(), .demand = {.busy = urgent.first_free()}};
  double idle = 0;
  for (const Seconds end : all.ends()) {
    forecast.demand.seconds += Instances{1} * std::max(Seconds{}, buffer - end);
    idle += end == Seconds{} ? 1 : 0;
  }
  forecast.demand.instances = {std::max(idle, (instances * share) - our_tasks)};
  return forecast;
}

}  // namespace allot::simulator
