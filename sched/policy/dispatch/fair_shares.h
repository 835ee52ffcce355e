// Whose job a host gets next, when submitters share the fleet by their computing.
// docs/explanation/job-choice.md gives the rule.
#pragma once

#include <map>
#include <span>
#include <variant>
#include <vector>

#include "policy/dispatch/planner.h"

namespace allot::policy {

// The submitter whose share an owner's jobs count against, or no user for the admin's.
[[nodiscard]] UserId party_of(UserId owner, const FleetUse& use);

// The turns of one fill. The planner's snapshot must have a fleet_use.
class FairShares {
 public:
  FairShares(const Planner& planner, Resource resource);

  // `offers` has the next task of each party that has one for the host. Returns the index of the
  // one to send, or why the host is to queue no more.
  [[nodiscard]] std::variant<std::size_t, Refusal> choose(std::span<const Task> offers);

  // Whether the task's batch has been measured as so short that the host needs it in its queue, to
  // stay busy until its next call.
  [[nodiscard]] bool is_refill(const Task& task) const;

  // How many tasks of the batch the host has or is being sent.
  [[nodiscard]] int tasks_of(int batch);

 private:
  struct Standing {
    double odds = 0;     // In the draw.
    double on_host = 0;  // These two are the parts of its window that it has used.
    double in_fleet = 0;
    bool is_timed = false;

    [[nodiscard]] bool has_room() const;
  };

  [[nodiscard]] double weight_of(const SendableResult& job) const;
  [[nodiscard]] double depth_of(int batch) const;
  [[nodiscard]] Standing standing_of(const Task& task, double total_weight) const;
  [[nodiscard]] std::size_t draw(std::span<const Standing> standings) const;
  void count(const SendableResult& job);
  void catch_up();

  const Planner& planner_;
  const FleetUse& use_;
  Resource resource_;
  double instances_;
  double fleet_size_;
  std::map<UserId, double> on_host_;  // These two are in CPUs, each over its batch's depth.
  std::map<UserId, double> in_fleet_;
  std::map<int, int> tasks_;  // On the host, by batch.
  std::size_t counted_ = 0;   // Of the plan's tasks.
  Rng rng_;
  double point_;
};

}  // namespace allot::policy
