#pragma once

#include <chrono>
#include <map>
#include <set>
#include <span>
#include <unordered_set>
#include <vector>

#include "db/connection.h"
#include "model/job.h"
#include "model/settings.h"

namespace allot::service {

// The head of each kind's queue, as last read. These are hints: a job is sent only after it has
// been locked and read again.
class JobIndex {
 public:
  // Holds about `budget` jobs, and a few of each kind if there are more kinds than that allows.
  explicit JobIndex(std::size_t budget) : budget_(budget) {}

  // Call outside a transaction. Returns whether everything was read afresh.
  bool refresh(db::Connection& connection, const Settings& settings);

  [[nodiscard]] std::span<const JobQueue> queues() const { return queues_; }

  [[nodiscard]] const QueueRules& rules() const { return rules_; }
  [[nodiscard]] ResultId newest() const { return newest_; }

  // `gone` were sent. The `changed` kinds are read again, as when another server takes from them.
  void forget(const std::unordered_set<ResultId>& gone, const std::set<Kind>& changed);

  // The jobs have been tied to a class or a version, so their other copies are of a new kind.
  void refile(db::Connection& connection, const std::vector<WorkunitId>& workunits);

  void invalidate() { read_at_ = {}; }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_stale(ResultId newest) const;
  void read_all(db::Connection& connection);
  void read(db::Connection& connection, const std::vector<Kind>& kinds);
  void mend(db::Connection& connection);
  [[nodiscard]] std::map<Kind, std::vector<Job>> read_and_refile(db::Connection& connection,
                                                                 const std::vector<Kind>& kinds,
                                                                 std::size_t depth);

  std::size_t budget_;
  std::size_t depth_ = 0;
  QueueRules rules_;
  std::vector<JobQueue> queues_;
  std::map<Kind, Job> least_demands_;
  std::set<Kind> running_low_;
  std::set<Kind> misfiled_;  // Their heads held jobs of other kinds.
  ResultId newest_{};
  Clock::time_point read_at_;
  Clock::duration cost_{};
};

}  // namespace allot::service
