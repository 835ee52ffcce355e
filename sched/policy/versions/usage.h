#pragma once

#include <optional>
#include <string_view>

#include "model/plan_class.h"
#include "model/refusal.h"
#include "policy/random.h"
#include "policy/snapshot.h"

namespace allot::policy {

struct Fit {
  Verdict refusal;
  Usage usage;  // After a refusal only its resource means anything.
};

// Whether the host can run a class, and what each task would then use.
[[nodiscard]] Fit fit(const PlanClass& plan_class, std::string_view platform,
                      const Snapshot& snapshot, Rng& rng);

// For a job that names its CPUs, with a class that the host can run with the usage `usual`.
[[nodiscard]] Fit fit_with_cpus(PlanClass plan_class, int cpus, const Usage& usual,
                                const Snapshot& snapshot);

// The same for a version that an anonymous-platform host declares.
[[nodiscard]] Fit fit(const DeclaredVersion& version, const Snapshot& snapshot);

[[nodiscard]] std::optional<Resource> find_card(const GpuUse& use, const Host& host);

[[nodiscard]] Bytes usable_memory(const Snapshot& snapshot);

}  // namespace allot::policy
