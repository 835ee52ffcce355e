#include "policy/decide.h"

#include <algorithm>
#include <numeric>

#include "policy/fill.h"
#include "policy/planner.h"
#include "policy/resend.h"
#include "policy/speed.h"
#include "policy/usage.h"

namespace allot::policy {
namespace {

// What keeps every task from the host, lost ones too.
Verdict check_host(const Situation& situation) {
  const Request& request = situation.request;
  const Settings& settings = situation.settings;
  const bool supported =
      request.anonymous() || std::ranges::any_of(request.platforms, [&](const std::string& name) {
        return situation.catalog.platforms.contains(name);
      });
  if (!supported) return Refusal{Reason::unsupported_platform};
  if (request.client_version < settings.min_client_version) {
    return Refusal{Reason::client_too_old, 1.0 * settings.min_client_version,
                   1.0 * request.client_version};
  }
  if (!request.wants_work()) return std::nullopt;
  if (settings.dont_send_jobs) return Refusal{Reason::sending_off};
  if (!situation.trusts_our_key) return Refusal{Reason::wrong_key};
  return std::nullopt;
}

Verdict check_interval(const Situation& situation) {
  const Seconds waited = situation.now - situation.host.last_contact;
  const Seconds interval = situation.settings.min_sendwork_interval;
  if (waited < Seconds{} || waited >= interval) return std::nullopt;
  return Refusal{Reason::too_soon, interval.count(), waited.count()};
}

bool has_version_for(const Situation& situation, Resource resource) {
  const Host& host = situation.request.host;
  const auto runs_on_it = [&](const AppVersion& version) {
    if (version.deprecated) return false;
    if (version.definition && version.definition->gpu) {
      return find_card(*version.definition->gpu, host) == resource;
    }
    return version.processor == processor_of(host, resource);
  };
  return std::ranges::any_of(situation.catalog.apps, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.versions, runs_on_it);
  });
}

// GPUs go first: when jobs are scarce, they should get them.
std::vector<Resource> filling_order(const Request& request) {
  std::vector<Resource> order(request.demands.size());
  std::iota(order.begin(), order.end(), cpu_resource);
  std::ranges::stable_sort(order, std::greater{}, [&](Resource resource) {
    const Gpu* gpu = gpu_of(request.host, resource);
    return gpu != nullptr ? gpu->peak : Flops{};
  });
  return order;
}

}  // namespace

std::vector<Resource> resources_without_apps(const Situation& situation) {
  const std::size_t resources = situation.request.demands.size();
  std::vector<Resource> found;
  if (situation.request.anonymous()) return found;
  for (Resource resource = 0; resource < resources; ++resource) {
    if (!has_version_for(situation, resource)) found.push_back(resource);
  }
  // A 7.0 client that is left with no resource stops calling for good.
  if (found.size() == resources) found.clear();
  return found;
}

Plan decide(const Situation& situation, const Supply& supply, Rng rng) {
  Plan plan{.barred = check_host(situation),
            .dont_use_dcf = turns_off_dcf(situation),
            .ask_for_workload = situation.settings.count_all_projects,
            .without_apps = resources_without_apps(situation),
            .standings = situation.standings};
  if (plan.barred || !situation.request.wants_work()) return plan;

  Planner planner(situation, rng, plan);
  resend(planner);
  plan.barred = plan.tasks.empty() ? check_interval(situation) : Refusal{Reason::resent_first};
  if (plan.barred) return plan;

  for (const Resource resource : filling_order(situation.request)) {
    if (situation.request.demands[resource].open()) {
      plan.fills.push_back(fill(planner, supply, resource));
    }
  }
  return plan;
}

}  // namespace allot::policy
