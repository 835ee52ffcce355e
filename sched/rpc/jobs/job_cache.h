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

// The head of each bucket's queue, as last read. These are hints: a job is sent only after it has
// been locked and read again.
class JobCache {
 public:
  // Holds a few jobs of each bucket, and about `budget` more of those that are in demand.
  explicit JobCache(std::size_t budget) : budget_(budget) {}

  // Call outside a transaction.
  void refresh(db::Connection& connection, const Settings& settings);

  [[nodiscard]] std::span<const JobQueue> queues() const { return queues_; }

  [[nodiscard]] const QueueRules& rules() const { return rules_; }
  [[nodiscard]] ResultId newest() const { return newest_; }

  // `gone` were sent. The `changed` buckets are read again, as when another server takes from them.
  void forget(const std::unordered_set<ResultId>& gone, const std::set<Bucket>& changed);

  // What a group has taken decides how much is read next time, and from where.
  void note_demand(const std::map<Bucket, std::size_t>& taken, const std::set<Bucket>& contested);

  // The jobs have been tied to a class or a version, so their other copies are of a new bucket.
  void reindex(db::Connection& connection, const std::vector<WorkunitId>& workunits);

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

  [[nodiscard]] db::Head head_of(Bucket bucket) const;
  [[nodiscard]] bool is_stale(ResultId newest) const;
  void read_all(db::Connection& connection);
  void read(db::Connection& connection, const std::vector<Bucket>& buckets);
  void mend(db::Connection& connection);
  [[nodiscard]] db::Heads read_and_reindex(db::Connection& connection,
                                           const std::vector<db::Head>& heads);

  std::size_t budget_;
  std::size_t idle_depth_ = 0;
  std::map<Bucket, Pace> paces_;  // Of the buckets that are in demand.
  std::minstd_rand random_{std::random_device{}()};
  QueueRules rules_;
  std::vector<JobQueue> queues_;
  std::map<Bucket, SendableResult> least_demands_;
  std::set<Bucket> running_low_;
  std::set<Bucket> misfiled_;  // Their heads held jobs of other buckets.
  ResultId newest_{};
  Clock::time_point read_at_;
  Clock::duration cost_{};
};

}  // namespace allot::rpc
