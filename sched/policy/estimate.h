// How long a task will take, worked out exactly as the client will work it out from our reply.
#pragma once

#include "model/plan.h"
#include "policy/situation.h"

namespace allot::policy {

// The host's measured speed with the version (its APR), else what the version's statistics
// predict, else what the benchmark does.
[[nodiscard]] Speed project_speed(const Candidate& candidate, const Situation& situation);

// Whether the reply tells the client to drop its duration correction factor. A measured speed
// already holds the correction, and it must not count twice. The switch covers all of a host's
// versions, so it depends on none in particular.
[[nodiscard]] bool turns_off_dcf(const Situation& situation);

// The share of wall-clock time in which the host computes on a resource, from 0.01 to 1.
[[nodiscard]] double availability(const Uptime& uptime, Resource resource, bool needs_network);

// The job's figures and durations as a task of this version. `dcf` is 1 once it is turned off.
[[nodiscard]] Task estimate_task(const Job& job, const Candidate& candidate, const Uptime& uptime,
                                 double dcf);

}  // namespace allot::policy
