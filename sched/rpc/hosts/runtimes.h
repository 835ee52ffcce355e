#pragma once

#include <span>

#include "db/core/connection.h"
#include "policy/snapshot.h"

namespace allot::rpc {

struct Learner {
  policy::Snapshot& snapshot;
  std::span<const Receipt> receipts;
};

// Loads the run-time model into each snapshot, teaches it the receipts, and stores what changed.
// The hosts must be locked.
void update_runtimes(db::Connection& connection, std::span<const Learner> learners);

}  // namespace allot::rpc
