#include "policy/snapshot.h"

#include <algorithm>
#include <cmath>

#include "policy/versions/usage.h"

namespace allot::policy {

bool may_get_work(const Request& request, const Catalog& catalog) {
  const bool may_go_unasked =
      catalog.has_non_cpu_intensive_app() ||
      (catalog.dedicated_hosts && catalog.dedicated_hosts->hosts.contains(request.host_id));
  return request.wants_work() ||
         (!request.refuses_work && request.describes_host && may_go_unasked);
}

int usable_cpus(const Snapshot& snapshot) {
  const double share = snapshot.computing.cpu_share;
  const int all = snapshot.request.host.cpus;
  const int allowed = share > 0 && share < 1 ? static_cast<int>((all * share) + 1e-9) : all;
  return std::max(1, std::min(allowed, snapshot.settings.max_cpus));
}

int instance_count(const Snapshot& snapshot, Resource resource) {
  const Gpu* gpu = gpu_of(snapshot.request.host, resource);
  return gpu != nullptr ? gpu->count : usable_cpus(snapshot);
}

Resource resource_running(const Snapshot& snapshot, AppId app, VersionId version) {
  GpuUse card{.processor = Processor::cpu};
  if (is_anonymous(version)) {
    for (const DeclaredVersion& declared : snapshot.request.versions) {
      const Resource resource = declared.resource.value_or(cpu_resource);
      const Processor processor = processor_of(snapshot.request.host, resource);
      if (anonymous_version(processor) == version) return resource;
    }
    card.processor = anonymous_processor(version);
  } else if (const AppVersion* known = snapshot.catalog.version(app, version)) {
    card.processor = known->processor;
    if (known->definition && known->definition->gpu) card = *known->definition->gpu;
  }
  return find_card(card, snapshot.request.host).value_or(cpu_resource);
}

std::optional<Usage> usage_of_variant(const Snapshot& snapshot, const HeldTask& task) {
  const auto variants = snapshot.catalog.containers.find(task.job.container);
  if (variants == snapshot.catalog.containers.end()) return std::nullopt;
  const auto distance = [&](const Usage& usage) {
    return std::abs((usage.peak - task.peak).value);
  };
  std::optional<Usage> nearest;
  Rng rng(0);
  for (const Variant& variant : variants->second) {
    if (!variant.definition) continue;
    Fit result = fit(*variant.definition, snapshot.request.platforms.front(), snapshot, rng);
    if (!result.refusal && (!nearest || distance(result.usage) < distance(*nearest)))
      nearest = std::move(result.usage);
  }
  return nearest;
}

Resource resource_running(const Snapshot& snapshot, const HeldTask& task) {
  const std::optional<Usage> usage = usage_of_variant(snapshot, task);
  return usage ? usage->resource : resource_running(snapshot, task.job.app, task.version);
}

}  // namespace allot::policy
