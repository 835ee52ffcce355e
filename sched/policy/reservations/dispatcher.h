#pragma once

#include <map>
#include <variant>
#include <vector>

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Says whether a task can start at once on a dedicated host, and makes room for a preemptor.
class Dispatcher {
 public:
  Dispatcher(const Snapshot& snapshot, NodePlan& plan);

  // What the fill is to meet, in place of the host's request.
  [[nodiscard]] std::vector<Demand> demands() const;

  [[nodiscard]] Verdict check(const Task& task, const Candidate& candidate) const;

  // A preemptor comes before a task that is none, and before one that it could displace.
  [[nodiscard]] bool outranks(const Task& task, const Candidate& candidate, const Task& other,
                              const Candidate& others_candidate) const;

  // A task that passed check() is refused if a better host, which has yet to be offered it, could
  // start it now. That host's room then counts as taken.
  [[nodiscard]] Verdict leave_for_a_better_host(const Task& task, const Candidate& candidate);

  // For a task that passed check(). Raises its time limit to what its class allows.
  void start(Task& task, const Candidate& candidate);

 private:
  using Victims = std::vector<std::size_t>;  // Into the node's claims.

  [[nodiscard]] Claim claim_for(const Task& task, const Candidate& candidate) const;
  [[nodiscard]] std::variant<Victims, Refusal> find_room(const Claim& claim,
                                                         Resource resource) const;
  [[nodiscard]] bool is_preemptor(const Claim& claim) const;
  [[nodiscard]] Victims preemptible() const;
  [[nodiscard]] Node with(Claim claim, const Victims& victims) const;
  [[nodiscard]] bool fits(const Claim& claim, const Victims& victims) const;
  [[nodiscard]] Verdict check_delay(const Claim& claim, const Victims& victims) const;
  [[nodiscard]] Refusal why_not(const Claim& claim, const Victims& victims) const;

  const Snapshot& snapshot_;
  const DedicatedHosts& dedicated_hosts_;
  NodePlan& plan_;
  std::vector<Node> rivals_;
  std::map<ResultId, HostId> left_;
};

// Whether to stop looking at a kind of job after this refusal. Those of check() hold for the jobs
// behind, which are alike and have waited less, but a slightly smaller one may fill a gap.
[[nodiscard]] constexpr bool closes_the_bucket(const Refusal& refusal, std::size_t jobs_seen) {
  constexpr std::size_t backfill_depth = 16;
  const bool is_gap = refusal.reason == Reason::reserved || refusal.reason == Reason::victim_late ||
                      refusal.reason == Reason::memory_taken;
  return refusal.reason >= Reason::outranked && refusal.reason <= Reason::class_limit &&
         (!is_gap || jobs_seen >= backfill_depth);
}

}  // namespace allot::policy
