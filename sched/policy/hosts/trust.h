// What a host's record of valid results earns it.
#pragma once

#include "model/plan.h"
#include "policy/random.h"
#include "policy/snapshot.h"

namespace allot::policy {

// It may be given the results that are in a hurry.
[[nodiscard]] bool is_reliable(const HostAppVersion& host_version, const Snapshot& snapshot);

// It may run a job alone. A host with n valid results in a row is checked one time in n.
[[nodiscard]] bool is_trusted(const HostAppVersion& host_version, Rng& rng);

// The quorum to which a job of one copy is raised when this host gets it, or 0 if it may run alone.
[[nodiscard]] int copies_if_run_by(const SendableResult& job, const Candidate& candidate,
                                   const Snapshot& snapshot);

// The time that a reliable host is given for a result in a hurry.
[[nodiscard]] Seconds hurried_delay(const Task& task, const Settings& settings);

}  // namespace allot::policy
