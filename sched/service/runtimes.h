#pragma once

#include <span>

#include "db/connection.h"
#include "policy/situation.h"

namespace allot::service {

struct Learner {
  policy::Situation& situation;
  std::span<const Receipt> receipts;
};

// Loads the run-time model into each situation, teaches it the receipts, and stores what changed.
// The hosts must be locked.
void update_runtimes(db::Connection& connection, std::span<const Learner> learners);

}  // namespace allot::service
