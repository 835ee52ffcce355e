#pragma once

#include <span>
#include <vector>

#include "db/allot/runtimes.h"
#include "policy/snapshot.h"

namespace allot::rpc {

struct Learner {
  policy::Snapshot& snapshot;
  std::span<const Receipt> receipts;
};

// The run-time model of one group's hosts, which must be locked.
class RuntimeModels {
 public:
  // Puts the model into each snapshot, and teaches it the receipts.
  void load(db::Connection& connection, std::span<const Learner> learners);
  void store(db::Connection& connection) const;

 private:
  db::RuntimesByHost before_;
  db::RuntimesByHost after_;
  std::vector<Vote> new_votes_;
};

}  // namespace allot::rpc
