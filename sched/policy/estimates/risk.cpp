#include "policy/estimates/risk.h"

#include <algorithm>
#include <cmath>

namespace allot::policy {
namespace {

// What can be said of a guess: how many times too short it may be, and how many tasks for each
// instance are enough whatever their length.
struct Trust {
  double error;
  double tasks;
};
constexpr Trust in_a_gpu_projection{100, 2};
constexpr Trust in_a_cpu_benchmark{10, 8};
constexpr double error_of_a_hint = 10;
constexpr double error_of_a_measurement = 4;
constexpr double waves_that_prove = 3;
constexpr double most_results_needed = 32;
constexpr double least_tasks = 2;

}  // namespace

bool is_proven(const Candidate& candidate, int instances) {
  const double at_once = instances / candidate.usage.instances().value;
  return candidate.speed.has_stock_history ||
         candidate.speed.results >= std::clamp<double>(waves_that_prove * at_once,
                                                       results_that_prove, most_results_needed);
}

double tasks_to_risk(const Task& task, const Candidate& candidate, int instances,
                     bool has_alternative) {
  const double each = candidate.usage.instances().value;
  const double slots = std::ceil(instances / std::min(1.0, each));
  if (has_alternative) return least_tasks * slots;

  Trust trust = candidate.usage.resource == cpu_resource ? in_a_cpu_benchmark : in_a_gpu_projection;
  if (candidate.speed.source >= SpeedSource::like_hosts) trust.error = error_of_a_hint;
  if (candidate.speed.results >= results_that_prove) trust.error = error_of_a_measurement;
  const double in_time_if_wrong =
      instances / each * (task.job.delay_bound / (task.cautious * trust.error));
  const double enough = slots * trust.tasks * (1 + candidate.speed.results);
  return std::max(least_tasks * slots, std::floor(std::min(in_time_if_wrong, enough)));
}

}  // namespace allot::policy
