#include "rpc/hosts/runtimes.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "policy/estimates/learning.h"

namespace allot::rpc {
namespace {

// A host that wants no work needs no estimate, so its samples can be judged later.
std::vector<ResultId> awaiting_judgement(std::span<const Learner> learners) {
  std::vector<ResultId> results;
  for (const Learner& learner : learners) {
    if (!learner.snapshot.request.wants_work()) continue;
    for (const auto& [key, runtime] : learner.snapshot.runtimes) {
      for (const Sample& sample : runtime.samples) {
        if (sample.is_revocable()) results.push_back(sample.result);
      }
    }
  }
  return results;
}

void share_votes(db::Connection& connection, std::span<const Learner> learners,
                 std::span<const Vote> new_votes) {
  std::set<Hardware> wanted;
  for (const Learner& learner : learners)
    wanted.merge(policy::hardware_asking(learner.snapshot.request));
  std::vector<Vote> votes = db::load_votes(connection, std::vector(wanted.begin(), wanted.end()));
  policy::cast_votes(votes, new_votes);
  for (const Learner& learner : learners) policy::take_votes(learner.snapshot, votes);
}

}  // namespace

void RuntimeModels::load(db::Connection& connection, std::span<const Learner> learners) {
  std::vector<HostId> hosts;
  for (const Learner& learner : learners) hosts.push_back(learner.snapshot.host.id);
  before_ = db::load_runtimes(connection, hosts);
  for (const Learner& learner : learners)
    learner.snapshot.runtimes = before_.at(learner.snapshot.host.id);

  const Judgements judgements = db::load_judgements(connection, awaiting_judgement(learners));
  for (const Learner& learner : learners) {
    std::ranges::copy(policy::learn(learner.snapshot, judgements, learner.receipts),
                      std::back_inserter(new_votes_));
    after_[learner.snapshot.host.id] = learner.snapshot.runtimes;
  }
  share_votes(connection, learners, new_votes_);
}

void RuntimeModels::store(db::Connection& connection) const {
  db::store_runtimes(connection, before_, after_);
  db::store_votes(connection, new_votes_);
}

}  // namespace allot::rpc
