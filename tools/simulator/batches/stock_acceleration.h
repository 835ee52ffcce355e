// The stock server's batch acceleration, as a baseline: what its scripts batch_stats.php and
// batch_accel.php do when they are run once an hour.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "simulator/batches/job_tables.h"

namespace allot::simulator {

class StockAcceleration {
 public:
  // The jobs that gave the hosts their history count as batch 0.
  void note_success(int batch, HostId host, Seconds turnaround) {
    successes_[batch].emplace_back(turnaround, host);
  }

  void run_if_due(JobTables& tables, TimePoint now);

  // Whether the host may have a job whose priority has been raised.
  [[nodiscard]] bool suits_hurried_jobs(HostId host) const {
    return !is_on_ || quick_.contains(host);
  }

 private:
  void classify_hosts(const JobTables& tables);
  void accelerate(JobTables& tables, std::size_t batch, TimePoint now) const;

  std::map<int, std::vector<std::pair<Seconds, HostId>>> successes_;
  std::map<int, Seconds> medians_;
  std::set<HostId> quick_;
  bool is_on_ = false;
  TimePoint due_;
};

}  // namespace allot::simulator
