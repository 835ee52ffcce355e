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
  // These two are deferred, and each needs what the one before has read.
  void ask_for_models(db::Connection& connection, std::span<policy::Snapshot* const> snapshots);
  void ask_for_judgements(db::Connection& connection, std::span<policy::Snapshot* const> snapshots);

  // Puts the model into each snapshot, and teaches it the receipts.
  void learn(std::span<const Learner> learners);
  void store(db::Connection& connection) const;

 private:
  db::RuntimesByHost before_;
  db::RuntimesByHost after_;
  Judgements judgements_;
  std::vector<Vote> votes_;
  std::vector<Vote> new_votes_;
};

}  // namespace allot::rpc
