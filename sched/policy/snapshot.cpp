#include "policy/snapshot.h"

#include <algorithm>

#include "policy/versions/usage.h"

namespace allot::policy {

bool may_get_work(const Request& request, const Catalog& catalog) {
  const bool may_go_unasked = catalog.has_non_cpu_intensive_app() ||
                              (catalog.cluster && catalog.cluster->hosts.contains(request.host_id));
  return request.wants_work() ||
         (!request.refuses_work && request.describes_host && may_go_unasked);
}

int usable_cpus(const Situation& situation) {
  const double share = situation.computing.cpu_share;
  const int all = situation.request.host.cpus;
  const int allowed = share > 0 && share < 1 ? static_cast<int>((all * share) + 1e-9) : all;
  return std::max(1, std::min(allowed, situation.settings.max_cpus));
}

int instance_count(const Situation& situation, Resource resource) {
  const Gpu* gpu = gpu_of(situation.request.host, resource);
  return gpu != nullptr ? gpu->count : usable_cpus(situation);
}

Resource resource_running(const Situation& situation, AppId app, VersionId version) {
  GpuUse card{.processor = Processor::cpu};
  if (is_anonymous(version)) {
    for (const DeclaredVersion& declared : situation.request.versions) {
      const Resource resource = declared.resource.value_or(cpu_resource);
      const Processor processor = processor_of(situation.request.host, resource);
      if (anonymous_version(processor) == version) return resource;
    }
    card.processor = anonymous_processor(version);
  } else if (const AppVersion* known = situation.catalog.version(app, version)) {
    card.processor = known->processor;
    if (known->definition && known->definition->gpu) card = *known->definition->gpu;
  }
  return find_card(card, situation.request.host).value_or(cpu_resource);
}

}  // namespace allot::policy
