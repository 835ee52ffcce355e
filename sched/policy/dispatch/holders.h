// Who may have a copy of a job of which others have been sent.
//
// A quorum means different hosts, and for some jobs different accounts. So a copy that is running
// or has succeeded keeps its holder from another. A copy that has failed does not, or a small
// project would run out of takers. But a holder that has failed the job twice must let others try.
#pragma once

#include "model/jobs/sendable_result.h"
#include "policy/dispatch/supply.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Whether it matters who has had the job's other copies.
[[nodiscard]] bool has_holder_rules(const Job& job, const Settings& settings);

// The terms on which the caller could be given a copy of a job like this one.
[[nodiscard]] Taker taker_for(const Job& job, const Situation& situation);

[[nodiscard]] bool has_had_its_turn(const Job& job, const Claims& claims,
                                    const Situation& situation);

}  // namespace allot::policy
