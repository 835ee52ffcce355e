// Who may have a result of a job of which others have been sent.
//
// A quorum means different hosts, and for some jobs different accounts. So a result that is running
// or has succeeded keeps its holder from another. A result that has failed does not, or a small
// project would run out of takers. But a holder that has failed the job twice must let others try.
#pragma once

#include "model/jobs/sendable_result.h"
#include "policy/dispatch/supply.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Whether it matters who has had the job's other results.
[[nodiscard]] bool has_holder_rules(const SendableResult& job, const Settings& settings);

// The terms on which the caller could be given a result of a job like this one.
[[nodiscard]] Taker taker_for(const SendableResult& job, const Snapshot& snapshot);

[[nodiscard]] bool has_had_its_turn(const SendableResult& job, const Claims& claims,
                                    const Snapshot& snapshot);

// The host has lately returned tasks of the app, and none was a success.
[[nodiscard]] bool has_only_failed(const Snapshot& snapshot, AppId app);

}  // namespace allot::policy
