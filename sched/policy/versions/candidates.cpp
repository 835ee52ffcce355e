#include "policy/versions/candidates.h"

#include <algorithm>
#include <cmath>

#include "policy/estimates/measurement.h"
#include "policy/estimates/speed.h"
#include "policy/hosts/quota.h"
#include "policy/hosts/trust.h"
#include "policy/rollouts/shares.h"
#include "policy/versions/names.h"
#include "policy/versions/usage.h"

namespace allot::policy {
namespace {

constexpr double pardon_probability = 0.01;

bool may_run(const AppVersion& version, const App& app, const SendableResult& job,
             const Snapshot& snapshot) {
  if (is_tied_to_a_version(job, app)) return version.id == job.homogeneous_version;
  if (job.pinned_number == 0)
    return !is_replaced(version, app, snapshot.host.id, snapshot.preferences.allow_beta);
  return version.number == job.pinned_number && !version.deprecated &&
         (version.newest || version.number >= app.min_version);
}

bool may_run(const DeclaredVersion& version, const App& app, const SendableResult& job) {
  return version.app == app.name && !app.homogeneous_version &&
         (job.pinned_number == 0 || version.number == job.pinned_number);
}

Fit fit_version(const AppVersion& version, const Snapshot& snapshot, Rng& rng) {
  if (!version.definition) return {Refusal{Reason::class_undefined}};
  if (!version.damage.empty()) return {Refusal{Reason::version_damaged}};
  Fit result = fit(*version.definition, version.platform, snapshot, rng);
  if (result.refusal) return result;

  const Request& request = snapshot.request;
  const double client = request.client_version;
  if (version.plan_class.empty()) result.usage.peak = request.host.cpu_speed;
  const bool one_cpu = result.usage.resource == cpu_resource && result.usage.cpus.value == 1;
  if (version.beta && !snapshot.preferences.allow_beta) {
    result.refusal = Refusal{Reason::beta};
  } else if (client < version.min_client) {
    result.refusal = Refusal{Reason::client_too_old, 1.0 * version.min_client, client};
  } else if (version.max_client > 0 && client > version.max_client) {
    result.refusal = Refusal{Reason::client_too_new, 1.0 * version.max_client, client};
  } else if (!request.understands_plan_classes && !one_cpu) {
    result.refusal = Refusal{Reason::no_plan_class_support};
  }
  return result;
}

Refusal why_withheld(const AppVersion& version, HostId host) {
  if (version.rollout.is_halted()) return {Reason::rollout_halted};
  return {Reason::outside_rollout, version.rollout.share,
          std::floor(place_in_rollout(host, version.app, version.number)) + 1};
}

Fit fit_declared(const DeclaredVersion& version, const App& app, const Snapshot& snapshot) {
  Fit result = fit(version, snapshot);
  if (!result.refusal && version.number < app.min_version) {
    result.refusal = Refusal{Reason::declared_too_old, 1.0 * app.min_version, 1.0 * version.number};
  }
  return result;
}

std::string_view cpu_type_of(std::string_view platform) {
  if (mentions(platform, "x86_64")) return "intel";
  return mentions(platform, "arm") || mentions(platform, "aarch64") ? "arm" : "";
}

Verdict check_processor(Resource resource, const Snapshot& snapshot) {
  const Processor processor = processor_of(snapshot.request.host, resource);
  if (!snapshot.preferences.unwanted.contains(processor)) return std::nullopt;
  return Refusal{Reason::processor_unwanted, 1.0 * number(processor)};
}

}  // namespace

bool is_tied_to_a_version(const SendableResult& job, const App& app) {
  return app.homogeneous_version && job.homogeneous_version != VersionId{} &&
         std::ranges::none_of(app.versions, [&](const AppVersion& version) {
           return version.id == job.homogeneous_version && version.recalled;
         });
}

const std::vector<std::size_t>& Candidates::for_job(const App& app, const SendableResult& job) {
  const auto [entry, is_new] = lists_.try_emplace(
      {app.id, job.homogeneous_version, job.pinned_number, job.container, job.rules.cpus});
  if (is_new) entry->second = list(app, job);
  return entry->second;
}

const Candidate* Candidates::running(const App& app, const HeldTask& task) {
  const auto [entry, is_new] =
      running_.try_emplace({host_version_key(app.id, task.version), task.job.rules.cpus});
  Candidate& candidate = entry->second;
  if (is_new) {
    candidate = {.app = &app,
                 .version = snapshot_.catalog.version(app.id, task.version),
                 .id = task.version};
    Fit result{Refusal{Reason::no_version}};
    if (candidate.version != nullptr && candidate.version->definition) {
      result = fit(*candidate.version->definition, candidate.version->platform, snapshot_, rng_);
    }
    const Resource resource = resource_running(snapshot_, app.id, task.version);
    for (const DeclaredVersion& declared : snapshot_.request.versions) {
      if (!is_anonymous(task.version) || declared.app != app.name || declared.resource != resource)
        continue;
      candidate.declared = &declared;
      result = fit(declared, snapshot_);
    }
    candidate.refusal = result.refusal;
    candidate.usage = result.usage;
    if (!candidate.refusal) candidate.speed = project_speed(candidate, snapshot_);
    if (task.job.rules.cpus > 0) give_cpus(candidate, task.job.rules.cpus);
  }
  return candidate.refusal ? nullptr : &candidate;
}

std::vector<std::size_t> Candidates::list(const App& app, const SendableResult& job) {
  const Request& request = snapshot_.request;
  std::vector<std::size_t> found;
  if (request.anonymous()) {
    for (const DeclaredVersion& version : request.versions) {
      if (may_run(version, app, job))
        found.push_back(index_of({.app = &app, .declared = &version}));
    }
  } else {
    // A job that only one version can run would otherwise wait for as long as the roll-out does.
    const bool has_choice = job.pinned_number == 0 && !is_tied_to_a_version(job, app);
    for (const AppVersion& version : app.versions) {
      if (platform_rank(version.platform) < request.platforms.size() &&
          may_run(version, app, job, snapshot_)) {
        const bool withheld = has_choice && !is_in_share(snapshot_.host.id, version);
        found.push_back(index_of({.app = &app, .version = &version, .withheld = withheld}));
      }
    }
  }
  if (!job.container.empty()) found = variants_of(found, job);
  for (std::size_t& index : found) {
    if (job.rules.cpus == 0 || record_[index].refusal) continue;
    Candidate sized = record_[index];
    sized.cpus = job.rules.cpus;
    index = index_of(sized);
  }
  std::ranges::stable_sort(found, {}, [&](std::size_t index) {
    const Candidate& candidate = record_[index];
    const std::size_t rank = platform_rank(candidate.platform());
    const bool by_platform = snapshot_.settings.prefer_primary_platform;
    return std::tuple(by_platform ? rank : 0, -candidate.score().value, rank, -candidate.number());
  });
  return found;
}

// A wrapper that cannot run stays in the list, to give the reason.
std::vector<std::size_t> Candidates::variants_of(const std::vector<std::size_t>& wrappers,
                                                 const SendableResult& job) {
  const Request& request = snapshot_.request;
  const auto variants = snapshot_.catalog.containers.find(job.container);
  std::vector<std::size_t> found;
  if (variants == snapshot_.catalog.containers.end()) return found;
  for (const std::size_t index : wrappers) {
    Candidate candidate = record_[index];
    // The wrapper needs next to no CPU, so a volunteer who turns the CPU off can still run it.
    if (candidate.refusal && candidate.refusal->reason != Reason::processor_unwanted) {
      found.push_back(index);
      continue;
    }
    if (candidate.usage.resource != cpu_resource) continue;
    candidate.wrapper = index;
    const auto cpu_type =
        cpu_type_of(request.anonymous() ? candidate.platform() : request.platforms.front());
    for (const Variant& variant : variants->second) {
      candidate.variant = &variant;
      if (variant.cpu_type == cpu_type) found.push_back(index_of(candidate));
    }
  }
  return found;
}

std::size_t Candidates::platform_rank(const std::string& platform) const {
  const auto& platforms = snapshot_.request.platforms;
  return static_cast<std::size_t>(std::ranges::find(platforms, platform) - platforms.begin());
}

std::size_t Candidates::index_of(Candidate candidate) {
  const auto known = std::ranges::find_if(record_, [&](const Candidate& other) {
    return other.version == candidate.version && other.declared == candidate.declared &&
           other.variant == candidate.variant && other.cpus == candidate.cpus &&
           other.withheld == candidate.withheld;
  });
  if (known != record_.end()) return static_cast<std::size_t>(known - record_.begin());
  if (candidate.cpus > 0) {
    give_cpus(candidate, candidate.cpus);
  } else if (candidate.variant != nullptr) {
    assess_variant(candidate);
  } else {
    assess(candidate);
  }
  record_.push_back(std::move(candidate));
  return record_.size() - 1;
}

void Candidates::assess(Candidate& candidate) {
  const bool anonymous = candidate.version == nullptr;
  Fit result = anonymous ? fit_declared(*candidate.declared, *candidate.app, snapshot_)
                         : fit_version(*candidate.version, snapshot_, rng_);
  const Processor processor = processor_of(snapshot_.request.host, result.usage.resource);

  candidate.id = anonymous ? anonymous_version(processor) : candidate.version->id;
  candidate.usage = std::move(result.usage);
  candidate.refusal = result.refusal;
  if (!candidate.refusal && candidate.withheld)
    candidate.refusal = why_withheld(*candidate.version, snapshot_.host.id);
  if (candidate.refusal) return;

  candidate.refusal = check_processor(candidate.usage.resource, snapshot_);
  candidate.speed = project_speed(candidate, snapshot_);
  const Settings& settings = snapshot_.settings;
  const HostAppVersion host_version = snapshot_.host_version(candidate.key());
  candidate.samples = static_cast<int>(
      std::clamp(std::max(host_version.pfc.count, candidate.speed.results), 1.0, 1e9));
  candidate.failures = failure_streak(snapshot_.samples(candidate.key()));
  candidate.failing = is_failing(host_version, settings) ||
                      (settings.throttle_failures && candidate.failures >= failures_that_throttle);
  candidate.weak_card = std::ranges::any_of(snapshot_.weak_cards, [&](const WeakCard& card) {
    return card.app == candidate.app->id && card.version == candidate.id;
  });
  candidate.reliable = is_reliable(host_version, snapshot_);
  candidate.trusted = candidate.app->untrusted_copies > 1 && is_trusted(host_version, rng_);
  // Versions that an anonymous host declares for one processor share their statistics, so chance
  // could learn nothing about them.
  if (anonymous || candidate.refusal) return;
  candidate.pardoned =
      (candidate.failing || candidate.weak_card) && happens(pardon_probability, rng_);
  candidate.factor = random_factor(settings.random_factor, candidate.samples, rng_);
}

// All BUDA apps share their wrapper's statistics, which so say nothing of any one's speed.
void Candidates::assess_variant(Candidate& candidate) {
  const std::optional<PlanClass>& definition = candidate.variant->definition;
  Fit result = definition ? fit(*definition, candidate.platform(), snapshot_, rng_)
                          : Fit{Refusal{Reason::class_undefined}};
  candidate.refusal =
      result.refusal ? result.refusal : check_processor(result.usage.resource, snapshot_);
  candidate.usage = std::move(result.usage);
  const Flops speed = candidate.usage.projected;
  candidate.speed = {.expected = speed,
                     .ranked = speed,
                     .likely = speed,
                     .nominal = speed,
                     .results = candidate.speed.results,
                     .has_stock_history = candidate.speed.has_stock_history};
}

// An anonymous host decides for itself what its versions use.
void Candidates::give_cpus(Candidate& candidate, int cpus) {
  if (candidate.refusal) return;
  const double usable =
      candidate.version != nullptr ? usable_cpus(snapshot_) : candidate.usage.cpus.value;
  if (usable < cpus) {
    candidate.refusal = Refusal{Reason::too_few_cpus, 1.0 * cpus, usable};
  } else if (candidate.version != nullptr) {
    const auto& definition = candidate.variant != nullptr ? candidate.variant->definition
                                                          : candidate.version->definition;
    Fit result = fit_with_cpus(definition.value_or(PlanClass{}), cpus, candidate.usage, snapshot_);
    candidate.refusal = result.refusal;
    candidate.usage = std::move(result.usage);
  }
}

Verdict check_address_space(const Candidate& candidate, const Task& task, const Request& request) {
  const std::string& platform = candidate.platform();
  // An old client does not say what its own versions were built for.
  if (platform.empty() && request.anonymous()) return std::nullopt;
  const Bytes most = address_space(platform);
  if (task.memory <= most) return std::nullopt;
  return Refusal{Reason::needs_64_bit, task.memory.value, most.value};
}

}  // namespace allot::policy
