#include "rpc/hosts/runtimes.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "db/allot/runtimes.h"
#include "policy/estimates/learning.h"

namespace allot::rpc {
namespace {

// A host that wants no work needs no estimate, so its samples can be judged later.
std::vector<ResultId> awaiting_judgement(std::span<const Learner> learners) {
  std::vector<ResultId> results;
  for (const Learner& learner : learners) {
    if (!learner.situation.request.wants_work()) continue;
    for (const auto& [key, runtime] : learner.situation.runtimes) {
      for (const Sample& sample : runtime.samples) {
        if (sample.is_revocable()) results.push_back(sample.result);
      }
    }
  }
  return results;
}

void share_votes(db::Connection& connection, std::span<const Learner> learners) {
  std::set<Hardware> wanted;
  for (const Learner& learner : learners)
    wanted.merge(policy::hardware_asking(learner.situation.request));
  const std::vector<Vote> votes =
      db::load_votes(connection, std::vector(wanted.begin(), wanted.end()));
  for (const Learner& learner : learners) policy::take_votes(learner.situation, votes);
}

}  // namespace

void update_runtimes(db::Connection& connection, std::span<const Learner> learners) {
  std::vector<HostId> hosts;
  for (const Learner& learner : learners) hosts.push_back(learner.situation.host.id);
  const db::RuntimesByHost before = db::load_runtimes(connection, hosts);
  for (const Learner& learner : learners)
    learner.situation.runtimes = before.at(learner.situation.host.id);

  const Judgements judgements = db::load_judgements(connection, awaiting_judgement(learners));
  db::RuntimesByHost after;
  std::vector<Vote> votes;
  for (const Learner& learner : learners) {
    std::ranges::copy(policy::learn(learner.situation, judgements, learner.receipts),
                      std::back_inserter(votes));
    after[learner.situation.host.id] = learner.situation.runtimes;
  }
  db::store_runtimes(connection, before, after);
  db::store_votes(connection, std::move(votes));
  share_votes(connection, learners);
}

}  // namespace allot::rpc
