// Keeping the run-time model up to date.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "model/hosts/records.h"
#include "model/runtime.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Drops what is out of date or was reset, applies the validator's judgements, and adds the
// receipts. Returns the votes that have changed.
[[nodiscard]] std::vector<Vote> learn(Snapshot& snapshot, const Judgements& judgements,
                                      std::span<const Receipt> receipts);

// The hardware for which the request wants work.
[[nodiscard]] std::set<Hardware> hardware_asking(const Request& request);

// Applies the changes that learn() has returned to the votes that stand.
void cast_votes(std::vector<Vote>& votes, std::span<const Vote> changes);

// Keeps, of `votes`, those that bear on this request.
void take_votes(Snapshot& snapshot, std::span<const Vote> votes);

}  // namespace allot::policy
