#include "simulator/batches/stock_acceleration.h"

#include <algorithm>

namespace allot::simulator {
namespace {

// The stock figures.
constexpr std::size_t results_for_a_median = 100;
constexpr std::size_t hosts_needed = 101;
constexpr double quick_share_needed = 0.25;
constexpr double weight_of_a_timeout = 10;
constexpr double share_done_to_start = 0.85;
constexpr std::size_t jobs_left_to_start = 20;

}  // namespace

// A host is quick if its turnarounds are, on average, below their batches' medians.
void StockAcceleration::classify_hosts(const JobTables& tables) {
  std::map<HostId, double> excess;
  for (auto& [batch, successes] : successes_) {
    if (successes.size() < results_for_a_median) continue;
    const auto middle = successes.begin() + (std::ssize(successes) / 2);
    std::ranges::nth_element(successes, middle);
    const Seconds median = medians_[batch] = std::max(middle->first, Seconds{1});
    for (const auto& [turnaround, host] : successes) excess[host] += (turnaround / median) - 1;
  }
  for (const JobTables::Copy& copy : tables.copies()) {
    if (copy.state == ServerState::over && copy.received == TimePoint{} &&
        excess.contains(copy.host))
      excess[copy.host] += weight_of_a_timeout - 1;
  }
  quick_.clear();
  for (const auto& [host, sum] : excess) {
    if (sum < 0) quick_.insert(host);
  }
  is_on_ =
      excess.size() >= hosts_needed &&
      static_cast<double>(quick_.size()) > quick_share_needed * static_cast<double>(excess.size());
}

// A job gets another copy unless one is unsent, or has been out for less than the median.
void StockAcceleration::accelerate(JobTables& tables, std::size_t batch, TimePoint now) const {
  const JobTables::Batch& row = tables.batches()[batch];
  const auto median = medians_.find(static_cast<int>(batch) + 1);
  const auto is_fresh = [&](std::size_t index) {
    const JobTables::Copy& copy = tables.copies()[index];
    return copy.state == ServerState::unsent ||
           (copy.state == ServerState::in_progress && median != medians_.end() &&
            now - copy.sent < median->second);
  };
  for (std::size_t job = row.first_job; job < row.first_job + row.size; ++job) {
    if (tables.jobs()[job].is_done()) continue;
    tables.hurry(job);
    if (std::ranges::none_of(tables.jobs()[job].copies, is_fresh)) tables.add_copy(job);
  }
}

void StockAcceleration::run_if_due(JobTables& tables, TimePoint now) {
  if (now < due_ || std::ranges::all_of(tables.batches(), &JobTables::Batch::is_done)) return;
  due_ = later(now, one_day / 24);
  classify_hosts(tables);
  for (std::size_t batch = 0; is_on_ && batch < tables.batches().size(); ++batch) {
    const JobTables::Batch& row = tables.batches()[batch];
    if (static_cast<double>(row.ends.size()) >
            share_done_to_start * static_cast<double>(row.size) ||
        row.size - row.ends.size() < jobs_left_to_start) {
      accelerate(tables, batch, now);
    }
  }
}

}  // namespace allot::simulator
