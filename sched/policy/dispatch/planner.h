#pragma once

#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "model/plan.h"
#include "policy/dispatch/limits.h"
#include "policy/estimates/backlog.h"
#include "policy/random.h"
#include "policy/reservations/dispatcher.h"
#include "policy/snapshot.h"
#include "policy/versions/candidates.h"

namespace allot::policy {

using Offer = std::variant<Task, Refusal>;

// A plan in the making, with what is left of the host's disk, time and limits. It says how one job
// would be sent; resend() and fill() say which jobs.
class Planner {
 public:
  // The plans before this one have given `sent_to_account` tasks to the user's other hosts.
  Planner(const Snapshot& snapshot, Rng& rng, Plan& plan, int sent_to_account = 0);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] Plan& plan() { return plan_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] const Demand& wanted(Resource resource) const { return wanted_[resource]; }
  [[nodiscard]] bool is_asked_for(Resource resource) const {
    return snapshot_.request.demands[resource].open() || (dispatcher_ && resource == cpu_resource);
  }
  [[nodiscard]] Bytes disk_left() const { return disk_left_; }
  [[nodiscard]] bool has_sent(WorkunitId workunit) const { return workunits_.contains(workunit); }

  [[nodiscard]] bool has_sent(ResultId result) const { return results_.contains(result); }

  // The host has it, or is being sent it. Among those, a lower rank attracts jobs more.
  [[nodiscard]] bool has_file(FileKey file) const { return files_.contains(file); }
  [[nodiscard]] std::size_t file_rank(FileKey file) const;

  // This request's draws.
  [[nodiscard]] bool full_locality() const { return full_locality_; }
  [[nodiscard]] double first_turn() const { return first_turn_; }

  // The resources in the order in which they are filled, but those that are still open first.
  [[nodiscard]] std::vector<Resource> resources() const;

  // The job as a task of the best version that can take it, or the refusal that came closest.
  // Pacing leaves out `brief` of the host's tasks, which will soon be out of the way.
  [[nodiscard]] Offer offer(const SendableResult& job, Resource resource, int brief = 0);

  // The same for a job that may not get its turn, and so is not left to a better host.
  [[nodiscard]] Offer preview(const SendableResult& job, Resource resource, int brief = 0);

  // Whether a dedicated host owes a free CPU to the one offer before the other.
  [[nodiscard]] bool outranks(const Task& one, const Task& other) const;

  // Whether any job of the queue's bucket could be sent.
  [[nodiscard]] Offer offer_bucket(const JobQueue& queue, Resource resource);

  // Prefers the version and keeps the deadline that the task first went out with.
  [[nodiscard]] Offer offer_again(const HeldTask& lost, Resource resource);

  // Counts a task that the host has against the deadlines of new ones.
  void hold(const HeldTask& task);

  void send(Task task);

 private:
  enum class Mode : std::uint8_t { job, bucket, resend };

  [[nodiscard]] Offer best_offer(const SendableResult& job, Resource resource, Mode mode,
                                 VersionId first, int brief = 0);

  [[nodiscard]] std::optional<Task> find_trial(const Task& best, int brief);
  [[nodiscard]] Offer offer_as(const SendableResult& job, std::size_t index, Mode mode,
                               int brief) const;
  [[nodiscard]] Verdict set_deadline(Task& task, const Candidate& candidate) const;
  [[nodiscard]] Verdict check_risk(const Task& task, const Candidate& candidate) const;
  [[nodiscard]] Verdict check_capacity(const Task& task, const Candidate& candidate) const;
  [[nodiscard]] bool deserves_a_probe(const Candidate& candidate) const;
  [[nodiscard]] Verdict check_deadline(const Task& task, const Candidate& candidate) const;
  [[nodiscard]] Load load_of(const Task& task, const Candidate& candidate) const;
  void record_choice(const Task& task);

  const Snapshot& snapshot_;
  Plan& plan_;
  Candidates candidates_;
  Limits limits_;
  std::optional<Dispatcher> dispatcher_;  // For a dedicated host.
  double dcf_;
  Bytes disk_left_;
  std::vector<Demand> wanted_;
  std::vector<Backlog> backlogs_;   // By resource: this project's tasks,
  std::vector<Backlog> workloads_;  // and every project's, if the client listed them.
  std::unordered_set<WorkunitId> workunits_;
  std::unordered_set<ResultId> results_;
  std::unordered_map<FileKey, std::size_t> files_;
  bool full_locality_;
  double first_turn_;
};

}  // namespace allot::policy
