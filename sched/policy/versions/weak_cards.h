// A request describes only the best of a maker's cards, and a reply cannot choose one. A weaker
// card beside it shows only in the results: some fail, again and again, while the rest succeed.
#pragma once

#include <span>
#include <vector>

#include "model/hosts/records.h"
#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

struct Counter {
  int failed = 0;
  int finished = 0;
};

[[nodiscard]] Counter tally(std::span<const Ending> endings, VersionId version);

// Whether the host's history is worth loading.
[[nodiscard]] bool could_hide_weak_card(const Request& request, const Settings& settings);

// The versions that show the pattern. `history` is the host's, in any order.
[[nodiscard]] std::vector<WeakCard> suspect_weak_cards(const Snapshot& snapshot,
                                                       std::vector<Ending> history);

// A version that fails as often on hosts with one card has a fault of its own.
[[nodiscard]] bool version_is_to_blame(const WeakCard& suspect, Counter on_single_cards);

}  // namespace allot::policy
