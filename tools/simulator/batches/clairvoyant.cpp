#include "simulator/batches/clairvoyant.h"

#include <algorithm>

namespace allot::simulator {
namespace {

struct Worker {
  const Schedule* schedule = nullptr;
  Flops speed;
  std::vector<Seconds> used;  // For each CPU: how much of the host's time on is past or taken.
  Seconds free_at{};          // The first CPU is.
  const Fpops* last_job = nullptr;

  void settle() {
    std::ranges::sort(used);
    free_at = schedule->age_after(used.front());
  }
};

// Returns when it is finished.
Seconds place_copy(const Fpops& job, std::vector<Worker>& workers) {
  Worker* best = nullptr;
  Seconds soonest = Seconds::max();
  for (Worker& worker : workers) {
    const Seconds time = job / worker.speed;
    if (worker.free_at >= soonest - time || worker.last_job == &job) continue;
    if (const Seconds end = worker.schedule->age_after(worker.used.front() + time); end < soonest) {
      soonest = end;
      best = &worker;
    }
  }
  if (best == nullptr) return soonest;
  best->used.front() += job / best->speed;
  best->last_job = &job;
  best->settle();
  return soonest;
}

}  // namespace

std::vector<Seconds> clairvoyant_times(const Scenario& scenario, const World& world) {
  std::vector<Worker> workers;
  workers.reserve(world.hosts.size());
  for (const WorldHost& host : world.hosts) {
    workers.push_back({&host.schedule, batch_speed(scenario, host),
                       std::vector<Seconds>(static_cast<std::size_t>(host.spec.cpus))});
  }
  std::vector<Seconds> times;
  for (const WorldBatch& batch : world.batches) {
    for (Worker& worker : workers) {
      for (Seconds& used : worker.used)
        used = std::max(used, worker.schedule->on_until(batch.submitted));
      worker.settle();
    }
    Seconds end = batch.submitted;
    for (const Fpops& job : batch.jobs) {
      for (int copy = 0; copy < batch.quorum; ++copy) end = std::max(end, place_copy(job, workers));
    }
    times.push_back(std::min(end, scenario.length) - batch.submitted);
  }
  return times;
}

}  // namespace allot::simulator
