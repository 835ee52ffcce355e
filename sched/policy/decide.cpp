#include "policy/decide.h"

#include <algorithm>
#include <cmath>

#include "policy/batches/pacing.h"
#include "policy/dispatch/assignments.h"
#include "policy/dispatch/fill.h"
#include "policy/dispatch/planner.h"
#include "policy/dispatch/resend.h"
#include "policy/estimates/speed.h"
#include "policy/reservations/polls.h"
#include "policy/versions/names.h"
#include "policy/versions/usage.h"

namespace allot::policy {
namespace {

// What keeps every task from the host, lost ones too.
Verdict check_host(const Snapshot& snapshot) {
  const Request& request = snapshot.request;
  const Settings& settings = snapshot.settings;
  const bool supported =
      request.anonymous() || std::ranges::any_of(request.platforms, [&](const std::string& name) {
        return snapshot.catalog.platforms.contains(name);
      });
  if (!supported) return Refusal{Reason::unsupported_platform};
  if (request.client_version < settings.min_client_version) {
    return Refusal{Reason::client_too_old, 1.0 * settings.min_client_version,
                   1.0 * request.client_version};
  }
  const Host& host = request.host;
  if (any_found_in(settings.banned_systems, host.os_name + '\t' + host.os_version))
    return Refusal{Reason::banned_system};
  const bool is_k6 =
      mentions(host.cpu_vendor, "AMD") && mentions(host.cpu_model, "Family 5 Model 8 Stepping 0");
  if ((is_k6 && settings.ban_amd_k6) ||
      any_found_in(settings.banned_cpus, host.cpu_vendor + '\t' + host.cpu_model)) {
    return Refusal{Reason::banned_cpu};
  }
  return std::nullopt;
}

Verdict check_sending(const Snapshot& snapshot) {
  if (snapshot.settings.dont_send_jobs) return Refusal{Reason::sending_off};
  if (snapshot.server_is_short_of_space) return Refusal{Reason::server_disk};
  if (snapshot.host.drained) return Refusal{Reason::drained};
  if (!snapshot.trusts_our_key) return Refusal{Reason::wrong_key};
  return std::nullopt;
}

Verdict check_interval(const Snapshot& snapshot) {
  const Seconds waited = snapshot.now - snapshot.host.last_contact;
  const Seconds interval = snapshot.settings.min_sendwork_interval;
  if (waited < Seconds{} || waited >= interval) return std::nullopt;
  // This request starts the wait again.
  return Refusal{Reason::too_soon, std::ceil(interval.count()), waited.count()};
}

bool has_version_for(const Snapshot& snapshot, Resource resource) {
  const Host& host = snapshot.request.host;
  const auto runs_on_it = [&](const AppVersion& version) {
    if (version.deprecated) return false;
    if (version.definition && version.definition->gpu) {
      return find_card(*version.definition->gpu, host) == resource;
    }
    return version.processor == processor_of(host, resource);
  };
  const auto uses_it = [&](const Variant& variant) {
    return variant.definition && variant.definition->gpu &&
           find_card(*variant.definition->gpu, host) == resource;
  };
  const Catalog& catalog = snapshot.catalog;
  return std::ranges::any_of(catalog.apps,
                             [&](const auto& entry) {
                               return std::ranges::any_of(entry.second.versions, runs_on_it);
                             }) ||
         std::ranges::any_of(catalog.containers, [&](const auto& entry) {
           return std::ranges::any_of(entry.second, uses_it);
         });
}

void send_new_work(Planner& planner, const Supply& supply) {
  const Snapshot& snapshot = planner.snapshot();
  Plan& plan = planner.plan();
  send_assignments(planner, supply.claims);
  if (snapshot.targeted_only) {
    if (plan.tasks.empty() && snapshot.request.wants_work())
      plan.barred = Refusal{Reason::targeted_only};
    return;
  }
  const std::vector<Resource> order = planner.resources();
  if (snapshot.catalog.has_non_cpu_intensive_app()) {
    for (const Resource resource : order)
      plan.unasked.push_back(fill_unasked(planner, supply, resource));
  }
  for (const Resource resource : order) {
    if (planner.is_asked_for(resource)) plan.fills.push_back(fill(planner, supply, resource));
  }
}

void send_work(const Snapshot& snapshot, const Supply& supply, Rng& rng, Plan& plan) {
  Verdict barred = check_sending(snapshot);
  if (!barred) {
    Planner planner(snapshot, rng, plan, supply.claims.new_tasks_of(snapshot.user));
    resend(planner);
    barred = plan.tasks.empty() ? check_interval(snapshot) : Refusal{Reason::resent_first};
    if (!barred) send_new_work(planner, supply);
  }
  // A host that asked for nothing needs no excuse.
  if (barred && snapshot.request.wants_work()) plan.barred = barred;
}

}  // namespace

std::vector<Resource> resources_without_apps(const Snapshot& snapshot) {
  const std::size_t resources = snapshot.request.demands.size();
  std::vector<Resource> found;
  if (snapshot.request.anonymous()) return found;
  for (Resource resource = 0; resource < resources; ++resource) {
    if (!has_version_for(snapshot, resource)) found.push_back(resource);
  }
  // A 7.0 client that is left with no resource stops calling for good.
  if (found.size() == resources) found.clear();
  return found;
}

Plan decide(const Snapshot& snapshot, const Supply& supply, Rng rng) {
  Plan plan{.barred = check_host(snapshot),
            .dont_use_dcf = turns_off_dcf(snapshot),
            .ask_for_workload = snapshot.settings.count_all_projects || snapshot.dedicated,
            .without_apps = resources_without_apps(snapshot),
            .host_versions = snapshot.host_versions,
            .dedicated = snapshot.dedicated};
  if (!plan.barred && may_get_work(snapshot.request, snapshot.catalog))
    send_work(snapshot, supply, rng, plan);
  plan.call_interval = call_interval(snapshot, plan);
  if (plan.dedicated) plan.steering = steer(snapshot, plan.tasks, *plan.dedicated);
  return plan;
}

}  // namespace allot::policy
