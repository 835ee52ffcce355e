#pragma once

#include <chrono>
#include <map>
#include <random>
#include <set>
#include <span>
#include <unordered_set>
#include <vector>

#include "db/allot/queue.h"
#include "model/jobs/sendable_result.h"
#include "model/settings.h"

namespace allot::rpc {

// The head of each kind's queue, as last read. These are hints: a job is sent only after it has
// been locked and read again.
class JobIndex {
 public:
  // Holds a few jobs of each kind, and about `budget` more of those that are in demand.
  explicit JobIndex(std::size_t budget) : budget_(budget) {}

  // Call outside a transaction.
  void refresh(db::Connection& connection, const Settings& settings);

  [[nodiscard]] std::span<const JobQueue> queues() const { return queues_; }

  [[nodiscard]] const QueueRules& rules() const { return rules_; }
  [[nodiscard]] ResultId newest() const { return newest_; }

  // `gone` were sent. The `changed` kinds are read again, as when another server takes from them.
  void forget(const std::unordered_set<ResultId>& gone, const std::set<Kind>& changed);

  // What a group has taken decides how much is read next time, and from where.
  void note_demand(const std::map<Kind, std::size_t>& taken, const std::set<Kind>& contested);

  // The jobs have been tied to a class or a version, so their other copies are of a new kind.
  void refile(db::Connection& connection, const std::vector<WorkunitId>& workunits);

  // After a collision with a rival whose locks cannot be seen, as on another node of a cluster.
  void step_aside();

  void invalidate() { read_at_ = {}; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Pace {
    std::size_t peak = 0;  // The most that a group has lately taken.
    std::size_t lane = 0;  // Servers that want the same jobs move apart along the queue.
    Clock::time_point contested_at;
  };

  [[nodiscard]] db::Head head_of(Kind kind) const;
  [[nodiscard]] bool is_stale(ResultId newest) const;
  void read_all(db::Connection& connection);
  void read(db::Connection& connection, const std::vector<Kind>& kinds);
  void mend(db::Connection& connection);
  [[nodiscard]] db::Heads read_and_refile(db::Connection& connection,
                                          const std::vector<db::Head>& heads);

  std::size_t budget_;
  std::size_t idle_depth_ = 0;
  std::map<Kind, Pace> paces_;  // Of the kinds that are in demand.
  std::minstd_rand chance_{std::random_device{}()};
  QueueRules rules_;
  std::vector<JobQueue> queues_;
  std::map<Kind, Job> least_demands_;
  std::set<Kind> running_low_;
  std::set<Kind> misfiled_;  // Their heads held jobs of other kinds.
  ResultId newest_{};
  Clock::time_point read_at_;
  Clock::duration cost_{};
};

}  // namespace allot::rpc
