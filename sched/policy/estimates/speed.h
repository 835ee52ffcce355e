// How fast a version will run on this host. docs/explanation/estimates.md explains the model.
#pragma once

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// The stock statistics of a host, and of a version, count once they have this many samples.
inline constexpr double host_samples_needed = 10;
inline constexpr double version_samples_needed = 100;

[[nodiscard]] Speed project_speed(const Candidate& candidate, const Snapshot& snapshot);

// Whether the reply tells the client to drop its duration correction factor. A measured speed
// already holds the correction, and it must not count twice. The switch covers all of a host's
// versions, so it depends on none in particular.
[[nodiscard]] bool turns_off_dcf(const Snapshot& snapshot);

// Whether one task of `other` is worth running, to learn if it beats `leader`.
[[nodiscard]] bool is_worth_a_trial(const Candidate& other, const Candidate& leader);

}  // namespace allot::policy
