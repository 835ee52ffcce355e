#include "policy/versions/catalog.h"

#include <algorithm>
#include <map>
#include <utility>

#include "policy/versions/builtin_classes.h"
#include "policy/versions/names.h"

namespace allot::policy {
namespace {

// The client reads a GPU class's name too, and fails every task if the card lacks what it implies.
std::optional<Trait> implied_by(std::string_view name) {
  if (mentions(name, "opencl")) return Trait::opencl;
  if (mentions(name, "cuda")) return Trait::cuda;
  if (mentions(name, "ati")) return Trait::cal;
  return std::nullopt;
}

Processor processor_for(const AppVersion& version) {
  if (!version.definition) return processor_named_by(version.plan_class);
  return version.definition->gpu ? version.definition->gpu->processor : Processor::cpu;
}

}  // namespace

std::optional<PlanClass> define_class(std::string_view name,
                                      const std::optional<PlanClassFile>& file) {
  if (name.empty()) return PlanClass{};
  std::optional<PlanClass> result;
  if (!file) {
    result = builtin_class(name);
  } else if (const auto found = file->find(name); found != file->end()) {
    result = found->second;
  }
  if (const auto trait = implied_by(name); trait && result && result->gpu) {
    result->requirements.insert(result->requirements.begin(), needs::Has{*trait});
  }
  return result;
}

Processor processor_named_by(std::string_view plan_class) {
  if (mentions(plan_class, "cuda") || mentions(plan_class, "nvidia")) return Processor::nvidia;
  if (mentions(plan_class, "ati") || mentions(plan_class, "amd")) return Processor::amd;
  if (mentions(plan_class, "intel_gpu")) return Processor::intel;
  if (mentions(plan_class, "apple_gpu")) return Processor::apple;
  return Processor::cpu;
}

void complete(Catalog& catalog, const std::optional<PlanClassFile>& file) {
  for (auto& [id, app] : catalog.apps) {
    struct Highest {
      int any = 0;
      int released = 0;
    };
    std::map<std::pair<std::string_view, std::string_view>, Highest> series;
    for (const AppVersion& version : app.versions) {
      if (version.deprecated) continue;
      Highest& highest = series[{version.platform, version.plan_class}];
      highest.any = std::max(highest.any, version.number);
      if (!version.beta && !version.rollout.is_partial())
        highest.released = std::max(highest.released, version.number);
    }
    for (AppVersion& version : app.versions) {
      const Highest& highest = series[{version.platform, version.plan_class}];
      version.newest = !version.deprecated && version.number == highest.any;
      version.current = !version.deprecated && version.number >= highest.released;
      version.definition = define_class(version.plan_class, file);
      version.processor = processor_for(version);
    }
  }
  for (auto& [name, variants] : catalog.containers) {
    for (Variant& variant : variants) variant.definition = define_class(variant.plan_class, file);
  }
}

void apply_settings(Catalog& catalog, const Settings& settings) {
  for (auto& [id, app] : catalog.apps) {
    app.non_cpu_intensive = app.non_cpu_intensive || settings.non_cpu_intensive;
    if (app.redundancy == Redundancy::none)
      app.redundancy = static_cast<Redundancy>(settings.homogeneous_redundancy);
  }
}

}  // namespace allot::policy
