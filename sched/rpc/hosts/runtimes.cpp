#include "rpc/hosts/runtimes.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "policy/estimates/learning.h"

namespace allot::rpc {

void RuntimeModels::ask_for_models(db::Connection& connection,
                                   std::span<policy::Snapshot* const> snapshots) {
  std::vector<HostId> hosts;
  std::set<Hardware> hardware;
  for (const policy::Snapshot* snapshot : snapshots) {
    hosts.push_back(snapshot->host.id);
    hardware.merge(policy::hardware_asking(snapshot->request));
  }
  db::load_runtimes(connection, hosts, before_);
  db::load_votes(connection, std::vector(hardware.begin(), hardware.end()), votes_);
}

// A host that wants no work needs no estimate, so its samples can be judged later.
void RuntimeModels::ask_for_judgements(db::Connection& connection,
                                       std::span<policy::Snapshot* const> snapshots) {
  std::vector<ResultId> results;
  for (const policy::Snapshot* snapshot : snapshots) {
    if (!snapshot->request.wants_work()) continue;
    for (const auto& [key, runtime] : before_.at(snapshot->host.id)) {
      for (const Sample& sample : runtime.samples) {
        if (sample.is_revocable()) results.push_back(sample.result);
      }
    }
  }
  db::load_judgements(connection, results, judgements_);
}

void RuntimeModels::learn(std::span<const Learner> learners) {
  for (const Learner& learner : learners) {
    learner.snapshot.runtimes = before_.at(learner.snapshot.host.id);
    std::ranges::copy(policy::learn(learner.snapshot, judgements_, learner.receipts),
                      std::back_inserter(new_votes_));
    after_[learner.snapshot.host.id] = learner.snapshot.runtimes;
  }
  policy::cast_votes(votes_, new_votes_);
  for (const Learner& learner : learners) policy::take_votes(learner.snapshot, votes_);
}

void RuntimeModels::store(db::Connection& connection) const {
  db::store_runtimes(connection, before_, after_);
  db::store_votes(connection, new_votes_);
}

}  // namespace allot::rpc
