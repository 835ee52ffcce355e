#include "policy/versions/requirements.h"

#include <algorithm>
#include <limits>
#include <variant>

#include "policy/versions/names.h"

namespace allot::policy {
namespace {

constexpr double does_not_apply = std::numeric_limits<double>::infinity();

bool has_feature(const Host& host, const std::string& name) {
  return mentions(host.cpu_features, ' ' + name + ' ');
}

// The place where a task would run. A host can offer several to a class: each WSL distribution,
// or each OpenCL platform of its CPU. One place has to meet all the requirements.
struct Place {
  const Snapshot& snapshot;
  const Gpu* card = nullptr;
  const OpenCl* opencl = nullptr;
  const WslDistro* distro = nullptr;

  [[nodiscard]] const Request& request() const { return snapshot.request; }
  [[nodiscard]] const Host& host() const { return snapshot.request.host; }
  [[nodiscard]] const Gpu& gpu() const {
    static const Gpu none;
    return card != nullptr ? *card : none;
  }
  [[nodiscard]] OpenCl device() const { return opencl != nullptr ? *opencl : OpenCl{}; }
  [[nodiscard]] bool runs(std::string_view os) const { return mentions(host().os_name, os); }
};

double read(Figure figure, const Place& place) {
  const int client = place.request().client_version;
  const SoftwareVersions& versions = place.host().versions;
  switch (figure) {
    case Figure::client_version:
      return client;
    case Figure::client_version_on_mac:
      return place.runs("Darwin") ? client : does_not_apply;
    case Figure::client_version_with_several_cards:
      return place.gpu().count > 1 ? client : does_not_apply;
    case Figure::user_id:
      return static_cast<double>(number(place.snapshot.user));
    case Figure::cpus:
      return usable_cpus(place.snapshot);
    case Figure::os_version:
      return versions.os;
    case Figure::android_version:
      return versions.android;
    case Figure::libc_version:
      return place.distro != nullptr ? place.distro->libc_version : versions.libc;
    case Figure::virtualbox_version:
      return versions.virtualbox;
    case Figure::boinc_distro_version:
      if (!place.runs("Windows")) return does_not_apply;
      return place.distro != nullptr ? place.distro->boinc_version : 0;
    case Figure::gpu_memory:
      return place.gpu().memory.value;
    case Figure::gpu_available_memory:
      return place.gpu().available_memory.value;
    case Figure::gpu_peak:
      return place.gpu().peak.value;
    case Figure::driver_version:
      return place.gpu().driver_version;
    case Figure::cuda_version:
      return place.gpu().cuda_version;
    case Figure::compute_capability:
      return place.gpu().compute_capability;
    case Figure::cal_target:
      return place.gpu().cal_target;
    case Figure::metal_support:
      return place.gpu().metal_support;
    case Figure::opencl_version:
      return place.device().version;
    case Figure::opencl_driver_revision:
      return place.device().driver_revision;
    case Figure::opencl_memory:
      return place.device().memory.value;
  }
  return 0;
}

bool asks_for(const PlanClass& plan_class, Trait trait) {
  return std::ranges::any_of(plan_class.requirements, [&](const Requirement& requirement) {
    const auto* has = std::get_if<needs::Has>(&requirement);
    return has != nullptr && has->trait == trait && has->wanted;
  });
}

std::string_view wsl_name(const Gpu& card) {
  if (card.processor == Processor::nvidia) return "nvidia";
  if (card.processor == Processor::amd) return "amd";
  if (card.processor == Processor::intel) return "intel";
  return card.type;
}

bool wsl_offers_card(const PlanClass& plan_class, const Place& place) {
  return place.distro != nullptr && std::ranges::any_of(place.distro->gpus, [&](const WslGpu& gpu) {
           return gpu.name == wsl_name(place.gpu()) &&
                  ((gpu.has_cuda && asks_for(plan_class, Trait::cuda)) ||
                   (gpu.has_opencl && asks_for(plan_class, Trait::opencl)));
         });
}

bool has(Trait trait, const PlanClass& plan_class, const Place& place) {
  const Host& host = place.host();
  switch (trait) {
    case Trait::opencl:
      return place.opencl != nullptr;
    case Trait::intel_opencl_cpu:
      return std::ranges::any_of(
          host.opencl_cpus, [](const OpenClCpu& cpu) { return cpu.vendor.starts_with("intel"); });
    case Trait::double_precision:
      return asks_for(plan_class, Trait::opencl) ? place.device().double_precision
                                                 : place.gpu().double_precision;
    case Trait::cuda:
      return place.gpu().has_cuda;
    case Trait::cuda_or_driver_version:
      return place.gpu().cuda_version > 0 || place.gpu().driver_version > 0;
    case Trait::cal:
      return place.gpu().has_cal;
    case Trait::ati_libraries:
      return place.gpu().ati_libraries;
    case Trait::amd_libraries:
      return place.gpu().amd_libraries;
    case Trait::virtualbox:
      return host.versions.virtualbox > 0;
    case Trait::vm_acceleration:
      return has_vm_acceleration(host);
    case Trait::platform_64_bit:
      return is_64_bit(place.request().platforms.front());
    case Trait::docker_allowed:
      return !place.request().refuses_docker;
    case Trait::docker:
      if (!place.runs("Windows")) return !host.docker.empty();
      return place.distro != nullptr && place.distro->has_docker;
    case Trait::wsl_allowed:
      return !place.request().refuses_wsl || !place.runs("Windows");
    case Trait::wsl:
      return place.distro != nullptr;
    case Trait::gpu_in_wsl:
      return !place.runs("Windows") || wsl_offers_card(plan_class, place);
  }
  return false;
}

// One check for each kind of requirement.
struct Check {
  const PlanClass& plan_class;
  const Place& place;
  Rng& rng;
  double found = 0;

  bool operator()(const needs::Within& need) {
    found = read(need.figure, place);
    if (found == does_not_apply) return true;
    if (found == 0) return need.unknown_passes || (need.least == 0 && !must_be_known(need.figure));
    return found >= need.least && found <= need.most;
  }
  bool operator()(const needs::Except& need) {
    found = read(need.figure, place);
    return found != need.value;
  }
  bool operator()(const needs::Has& need) const {
    return has(need.trait, plan_class, place) == need.wanted;
  }
  bool operator()(const needs::CpuFeature& need) const {
    return has_feature(place.host(), need.name);
  }
  bool operator()(const needs::Matches& need) const {
    using Text = needs::Matches::Text;
    const Host& host = place.host();
    if (need.text == Text::os_version) return need.pattern.found_in(host.os_version);
    return need.pattern.found_in(need.text == Text::cpu_vendor ? host.cpu_vendor : host.cpu_model);
  }
  bool operator()(const needs::Preference& need) const {
    const auto& values = place.snapshot.preferences.values;
    const auto value = values.find(need.tag);
    return value == values.end() ? need.missing_passes : need.pattern.found_in(value->second);
  }
  bool operator()(const needs::Luck& need) const { return !happens(need.refusal_probability, rng); }

  // An upper limit alone does not let in a host that runs some other system.
  static bool must_be_known(Figure figure) {
    return figure == Figure::os_version || figure == Figure::android_version;
  }
};

std::vector<Place> places_for(const PlanClass& plan_class, const Snapshot& snapshot,
                              const Gpu* card) {
  const Place plain{snapshot, card, card != nullptr && card->opencl ? &*card->opencl : nullptr};
  const Host& host = snapshot.request.host;
  std::vector<Place> places;
  if (asks_for(plan_class, Trait::wsl) || asks_for(plan_class, Trait::docker)) {
    for (const WslDistro& distro : host.wsl_distros) {
      places.push_back({snapshot, card, plain.opencl, &distro});
    }
  } else if (card == nullptr && asks_for(plan_class, Trait::opencl)) {
    for (const OpenClCpu& cpu : host.opencl_cpus) places.push_back({snapshot, card, &cpu.device});
  }
  if (places.empty()) places.push_back(plain);
  return places;
}

Verdict first_unmet(const PlanClass& plan_class, const Place& place, Rng& rng) {
  for (const Requirement& requirement : plan_class.requirements) {
    Check check{plan_class, place, rng};
    if (!std::visit(check, requirement)) {
      return Refusal{
          .reason = Reason::requirement, .found = check.found, .requirement = &requirement};
    }
  }
  return std::nullopt;
}

}  // namespace

bool has_vm_acceleration(const Host& host) {
  return (has_feature(host, "vmx") || has_feature(host, "svm")) && !host.vm_extensions_disabled;
}

Verdict check_requirements(const PlanClass& plan_class, const Snapshot& snapshot, const Gpu* card,
                           Rng& rng) {
  Verdict nearest;  // From the place that got furthest down the list.
  for (const Place& place : places_for(plan_class, snapshot, card)) {
    const Verdict unmet = first_unmet(plan_class, place, rng);
    if (!unmet || std::holds_alternative<needs::Luck>(*unmet->requirement)) return unmet;
    if (!nearest || unmet->requirement > nearest->requirement) nearest = unmet;
  }
  return nearest;
}

}  // namespace allot::policy
