#include "policy/versions/usage.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "policy/versions/names.h"
#include "policy/versions/requirements.h"

namespace allot::policy {
namespace {

// Credit is built on this figure, so an outlandish benchmark must not raise it.
Flops credited_cpu_speed(const Snapshot& snapshot) {
  return std::min(snapshot.request.host.cpu_speed, snapshot.catalog.fast_cpu * 1.1);
}

double cards_per_task(const GpuUse& use, const Gpu& card, const Snapshot& snapshot) {
  if (use.cards < 0) {
    return use.memory.value > 0 ? 1 / std::max(1.0, std::floor(card.memory / use.memory)) : 1;
  }
  const auto& numbers = snapshot.preferences.numbers;
  const auto chosen = numbers.find(use.cards_preference);
  const bool sensible = chosen != numbers.end() && chosen->second >= 0.01;
  return use.cards * (sensible ? chosen->second : 1);
}

Verdict use_gpu(const PlanClass& plan_class, const GpuUse& use, const Gpu& card,
                const Snapshot& snapshot, Usage& usage) {
  const double cards = cards_per_task(use, card, snapshot);
  if (cards > card.count) return Refusal{Reason::too_few_gpus, cards, 1.0 * card.count};

  // The CPU's part and the card's part of a task take turns.
  const Flops cpu = credited_cpu_speed(snapshot);
  const Flops gpu = card.peak * cards * use.efficiency;
  const Flops together{1 / ((use.cpu_part / cpu.value) + ((1 - use.cpu_part) / gpu.value))};

  usage.gpus = {cards};
  usage.cpus = plan_class.fixed_cpus.value > 0 ? plan_class.fixed_cpus
                                               : Instances{use.cpu_part * (together / cpu)};
  usage.gpu_memory = use.memory;
  usage.projected = together * plan_class.speed_scale;
  usage.peak = (use.efficiency_lowers_peak ? gpu : card.peak * cards) + cpu * usage.cpus.value;
  return std::nullopt;
}

void add_argument(Usage& usage, const std::string& flag, double value) {
  if (!usage.command_line.empty()) usage.command_line += ' ';
  usage.command_line += flag + ' ' + std::to_string(std::llround(value));
}

Verdict count_threads(const ThreadUse& use, std::string_view platform, const Snapshot& snapshot,
                      Usage& usage) {
  double threads = std::min(use.most, usable_cpus(snapshot));
  if (const int wanted = snapshot.preferences.max_threads; wanted > 0) {
    threads = std::min<double>(threads, wanted);
  }
  if (use.need_vm_acceleration && !has_vm_acceleration(snapshot.request.host)) threads = 1;

  if (use.memory_each.value > 0) {
    const Bytes have = usable_memory(snapshot);
    const Bytes least = use.base_memory + use.memory_each * use.fewest_in_memory;
    if (least > have) return Refusal{Reason::memory, least.value, have.value};
    const Bytes room = std::min(have, address_space(platform));
    threads = std::clamp(std::floor((room - use.base_memory) / use.memory_each), 1.0, threads);
    usage.memory = use.base_memory + use.memory_each * threads;
    add_argument(usage, "--memory_size_mb", usage.memory / megabyte);
  }
  usage.cpus = {threads};
  return std::nullopt;
}

Verdict use_cpus(const PlanClass& plan_class, std::string_view platform, const Snapshot& snapshot,
                 Usage& usage) {
  if (plan_class.fixed_cpus.value > 0) {
    usage.cpus = plan_class.fixed_cpus;
    const int wanted = snapshot.preferences.max_threads;
    if (wanted > 0 && usage.cpus.value > wanted) {
      return Refusal{Reason::threads_unwanted, usage.cpus.value, 1.0 * wanted};
    }
  } else if (const Verdict refusal = count_threads(plan_class.threads, platform, snapshot, usage)) {
    return refusal;
  }
  if (plan_class.threads.on_command_line) {
    add_argument(usage, "--nthreads", std::max(1.0, std::floor(usage.cpus.value)));
  }
  usage.peak = credited_cpu_speed(snapshot) * usage.cpus.value;
  usage.projected = snapshot.request.host.cpu_speed * usage.cpus.value * plan_class.speed_scale;
  return std::nullopt;
}

bool selects(const GpuUse& use, const Gpu& card) {
  if (use.processor != Processor::other) return card.processor == use.processor;
  return use.type_pattern ? use.type_pattern->found_in(card.type) : card.type == use.type;
}

}  // namespace

std::optional<Resource> find_card(const GpuUse& use, const Host& host) {
  for (std::size_t i = 0; i < host.gpus.size(); ++i) {
    if (selects(use, host.gpus[i])) return i + 1;
  }
  return std::nullopt;
}

Bytes usable_memory(const Snapshot& snapshot) {
  const Bytes installed = snapshot.request.host.memory;
  return (installed.value > 0 ? installed : Bytes{64e6}) * snapshot.computing.memory_share;
}

Fit fit(const PlanClass& plan_class, std::string_view platform, const Snapshot& snapshot,
        Rng& rng) {
  const Host& host = snapshot.request.host;
  Fit result;
  if (!plan_class.gpu) {
    result.refusal = check_requirements(plan_class, snapshot, nullptr, rng);
    if (!result.refusal) result.refusal = use_cpus(plan_class, platform, snapshot, result.usage);
    return result;
  }
  const GpuUse& use = *plan_class.gpu;
  const auto resource = find_card(use, host);
  if (!resource) return {Refusal{Reason::no_such_gpu, 1.0 * number(use.processor)}};

  const Gpu& card = *gpu_of(host, *resource);
  result.usage.resource = *resource;
  result.refusal = check_requirements(plan_class, snapshot, &card, rng);
  if (!result.refusal) result.refusal = use_gpu(plan_class, use, card, snapshot, result.usage);
  return result;
}

Fit fit_with_cpus(PlanClass plan_class, int cpus, const Usage& usual, const Snapshot& snapshot) {
  plan_class.fixed_cpus = {1.0 * cpus};
  Fit result{.usage = {.resource = usual.resource}};
  result.refusal = plan_class.gpu ? use_gpu(plan_class, *plan_class.gpu,
                                            *gpu_of(snapshot.request.host, usual.resource),
                                            snapshot, result.usage)
                                  : use_cpus(plan_class, "", snapshot, result.usage);
  return result;
}

Fit fit(const DeclaredVersion& version, const Snapshot& snapshot) {
  if (!version.resource) return {Refusal{Reason::no_such_gpu, 1.0 * number(Processor::other)}};
  const Host& host = snapshot.request.host;
  Usage usage{.resource = *version.resource, .cpus = version.cpus, .gpus = version.gpus};
  usage.peak = host.cpu_speed * usage.cpus.value;
  if (const Gpu* card = gpu_of(host, usage.resource)) usage.peak += card->peak * usage.gpus.value;
  usage.projected = version.speed.value > 0 ? version.speed : host.cpu_speed;
  return {std::nullopt, usage};
}

}  // namespace allot::policy
