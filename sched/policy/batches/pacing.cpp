#include "policy/batches/pacing.h"

#include <cmath>

#include "policy/estimates/estimate.h"

namespace allot::policy {
namespace {

// Of its even share of what is left, a host may queue this much. So it gets ever fewer, and still
// gets none too many if it is four times as slow as the rest.
constexpr double queued_share = 0.25;

// Short tasks must outlast the time that a client needs to report them and to get more.
constexpr Seconds time_to_refill{20};

}  // namespace

double rounds_to_refill(Seconds duration, const Settings& settings) {
  return (time_to_refill + settings.min_sendwork_interval) / std::max(duration, Seconds{1});
}

Verdict check_pace(const Task& task, const Candidate& candidate, int held, const Demand& wanted,
                   const Snapshot& snapshot) {
  const BatchOutlook* outlook = snapshot.outlook_of(task.job.batch);
  if (outlook == nullptr || snapshot.dedicated || candidate.app->non_cpu_intensive)
    return std::nullopt;
  const Usage& usage = candidate.usage;

  // The batch's own results correct an estimate long before the host's speed has been learnt.
  Seconds duration = task.alone;
  if (outlook->slowness > 0) {
    const Flops peak = usage.resource == cpu_resource
                           ? snapshot.request.host.cpu_speed * usage.cpus.value
                           : usage.peak;
    duration =
        std::min(duration, task.job.estimate / peak * outlook->slowness /
                               availability(snapshot.request.host.uptime, usage.resource, false));
    // A job that is meant to be longer than the others must not make every host seem slow.
    const Seconds longest =
        outlook->longest *
        std::max(1.0, task.job.estimate.value / std::max(1.0, outlook->usual_size.value));
    if (duration > longest)
      return Refusal{Reason::too_slow_for_batch, longest.count(), duration.count()};
  }
  if (wanted.instances.value > 1e-6) return std::nullopt;

  const double instances = instance_count(snapshot, usage.resource);
  const double rounds = outlook->unsent / std::max(outlook->fleet_cpus, instances);
  const double queued =
      std::max(queued_share * rounds, rounds_to_refill(duration, snapshot.settings));
  const double allowed =
      std::max(1.0, std::floor(instances / usage.instances().value * (1 + queued)));
  return held < allowed ? Verdict{} : Refusal{Reason::batch_paced, allowed, 1.0 * held};
}

Seconds call_interval(const Snapshot& snapshot, const Plan& plan) {
  Seconds shortest{};
  const auto consider = [&](const BatchOutlook* outlook) {
    if (outlook != nullptr && (shortest == Seconds{} || outlook->interval < shortest))
      shortest = outlook->interval;
  };
  if (snapshot.outlooks == nullptr) return shortest;
  // A host that could take more may be wanted for any of them.
  if (std::ranges::any_of(plan.fills, [](const Fill& fill) { return fill.left.open(); })) {
    for (const auto& [batch, outlook] : *snapshot.outlooks) consider(&outlook);
  }
  for (const HeldTask& task : snapshot.held) consider(snapshot.outlook_of(task.job.batch));
  for (const Task& task : plan.tasks) consider(snapshot.outlook_of(task.job.batch));
  return shortest;
}

}  // namespace allot::policy
