#include "policy/dispatch/fair_shares.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "policy/batches/pacing.h"

namespace allot::policy {
namespace {

// A batch's first results are its quickest, so they vouch only for so many more tasks each.
constexpr double tasks_per_success = 4;

// The fleet's GPUs are not counted, and its CPUs say nothing of them.
constexpr double assumed_gpus = 16;

// Any task takes this long to fetch, start and report.
constexpr Seconds least_task_time{1};

constexpr double rounding_slack = 1e-6;

double cpus_asked_by(const SendableResult& job) { return std::max(1, job.rules.cpus); }

}  // namespace

UserId party_of(UserId owner, const FleetUse& use) {
  return use.quotas.contains(owner) ? owner : UserId{};
}

bool FairShares::Standing::has_room() const {
  return std::max(on_host, in_fleet) < 1 - rounding_slack;
}

FairShares::FairShares(const Planner& planner, Resource resource)
    : planner_(planner),
      use_(*planner.snapshot().fleet_use),
      resource_(resource),
      instances_(std::max(1, instance_count(planner.snapshot(), resource))),
      fleet_size_(std::max(resource == cpu_resource ? use_.cpus : assumed_gpus, instances_)),
      rng_(std::bit_cast<std::uint64_t>(planner.first_turn()) + resource),
      point_(draw_fraction(rng_)) {
  const Snapshot& snapshot = planner.snapshot();
  if (resource == cpu_resource) {
    for (const auto& [id, batch] : use_.batches)
      in_fleet_[party_of(batch.owner, use_)] += batch.cpus_held / depth_of(id);
  }
  for (const HeldTask& task : snapshot.held) {
    const App* app = snapshot.catalog.app(task.job.app);
    if (app != nullptr && !app->non_cpu_intensive && resource_running(snapshot, task) == resource)
      count(task.job);
  }
}

double FairShares::weight_of(const SendableResult& job) const {
  const auto quota = use_.quotas.find(UserId{job.stream});
  return quota != use_.quotas.end() && quota->second > 0 ? quota->second : 1;
}

// How many of the batch's tasks count as one.
double FairShares::depth_of(int batch) const {
  const auto found = use_.batches.find(batch);
  const double successes = found == use_.batches.end() ? 0 : found->second.successes;
  return 1 + (tasks_per_success * successes / fleet_size_);
}

void FairShares::count(const SendableResult& job) {
  on_host_[party_of(UserId{job.stream}, use_)] += cpus_asked_by(job) / depth_of(job.batch);
  ++tasks_[job.batch];
}

// Each task has a draw of its own. Evenly spread draws would favour long tasks, since one of those
// ends the reply.
void FairShares::catch_up() {
  const Plan& plan = planner_.plan();
  for (; counted_ < plan.tasks.size(); ++counted_) {
    const Task& task = plan.tasks[counted_];
    const Candidate& candidate = plan.candidates[task.candidate];
    if (!task.resent && !candidate.app->non_cpu_intensive && candidate.usage.resource == resource_)
      count(task.job);
    point_ = draw_fraction(rng_);
  }
}

FairShares::Standing FairShares::standing_of(const Task& task, double total_weight) const {
  const SendableResult& job = task.job;
  const auto batch = use_.batches.find(job.batch);
  const bool is_timed = batch != use_.batches.end() && batch->second.successes > 0;
  const Seconds time =
      std::max(least_task_time, is_timed ? batch->second.task_time : task.unscaled);
  const double instances =
      std::max(rounding_slack, planner_.plan().candidates[task.candidate].usage.instances().value);
  const double weight = weight_of(job);

  // A plan class may give a task more or fewer processors than its job asks for.
  const auto part_of = [&](const std::map<UserId, double>& held, double all) {
    const auto own = held.find(party_of(UserId{job.stream}, use_));
    if (own == held.end()) return 0.0;
    return own->second * (instances / cpus_asked_by(job)) / (all * weight / total_weight);
  };
  return {.odds = weight / (time.count() * instances),
          .on_host = part_of(on_host_, instances_),
          .in_fleet = part_of(in_fleet_, fleet_size_),
          .is_timed = is_timed};
}

std::size_t FairShares::draw(std::span<const Standing> standings) const {
  double left = 0;
  for (const Standing& standing : standings) left += standing.odds;
  left *= point_;
  std::size_t winner = 0;
  for (std::size_t i = 0; i < standings.size() && left >= 0; ++i) {
    if (standings[i].odds > 0) winner = i;
    left -= standings[i].odds;
  }
  return winner;
}

bool FairShares::is_refill(const Task& task) const {
  const auto batch = use_.batches.find(task.job.batch);
  if (batch == use_.batches.end()) return false;
  const double each = planner_.plan().candidates[task.candidate].usage.instances().value;
  const double running = std::max(1.0, std::floor(instances_ / std::max(rounding_slack, each)));
  const double rounds = rounds_to_refill(batch->second.task_time, planner_.snapshot().settings);
  const double queued =
      std::floor(std::min(running * rounds, tasks_per_success * batch->second.successes));
  return queued >= 1 && planner_.limits().in_progress_on(resource_) < running + queued;
}

int FairShares::tasks_of(int batch) {
  catch_up();
  return tasks_[batch];
}

std::variant<std::size_t, Refusal> FairShares::choose(std::span<const Task> offers) {
  catch_up();
  double total_weight = 0;
  for (const Task& task : offers) total_weight += weight_of(task.job);
  std::vector<Standing> standings;
  standings.reserve(offers.size());
  for (const Task& task : offers) standings.push_back(standing_of(task, total_weight));

  const auto least_by = [&](const auto& key) {
    return static_cast<std::size_t>(std::ranges::min_element(standings, {}, key) -
                                    standings.begin());
  };
  // A batch that has not been timed takes its part of the processors at once, and so gets timed.
  const auto waits = [](const Standing& one) { return !one.is_timed && one.has_room(); };
  if (std::ranges::any_of(standings, waits)) {
    return least_by(
        [&](const Standing& one) { return std::tuple(!waits(one), one.on_host, one.in_fleet); });
  }
  const bool has_idle_instance =
      planner_.snapshot().dedicated || planner_.wanted(resource_).instances.value > rounding_slack;
  if (!has_idle_instance) {
    const std::size_t winner = draw(standings);
    if (standings[winner].has_room()) return winner;
    // Others' jobs would fill the buffer in the winner's place, but for a refill, which is soon
    // gone.
    bool has_refill = false;
    for (std::size_t i = 0; i < offers.size(); ++i) {
      const bool refills = is_refill(offers[i]);
      has_refill = has_refill || refills;
      if (!refills) standings[i].odds = 0;
    }
    if (has_refill) return standings[winner].odds > 0 ? winner : draw(standings);
    const double held = planner_.limits().in_progress_on(resource_);
    return Refusal{Reason::batch_paced, held, held};
  }
  if (std::ranges::none_of(standings, &Standing::has_room))
    return least_by([](const Standing& one) { return std::pair(one.on_host, one.in_fleet); });
  for (Standing& standing : standings) standing.odds = standing.has_room() ? standing.odds : 0;
  return draw(standings);
}

}  // namespace allot::policy
