#include "service/job_index.h"

#include <algorithm>

#include "db/queue.h"

namespace allot::service {
namespace {

constexpr std::chrono::seconds longest_use{1};
constexpr std::size_t least_depth = 4;
constexpr std::size_t cheap_to_read = 256;
constexpr int use_per_cost = 20;

}  // namespace

// New results are looked at at once, unless that would take over a twentieth of the time.
bool JobIndex::is_stale(ResultId newest) const {
  const auto age = Clock::now() - read_at_;
  if (read_at_ == Clock::time_point{} || age > longest_use) return true;
  std::size_t size = 0;
  for (const JobQueue& queue : queues_) size += queue.jobs.size();
  return newest != newest_ && (size < cheap_to_read || age > cost_ * use_per_cost);
}

bool JobIndex::refresh(db::Connection& connection) {
  const ResultId newest = db::newest_result(connection);
  if (!is_stale(newest)) {
    read(connection, {running_low_.begin(), running_low_.end()});
    return false;
  }
  const auto start = Clock::now();
  const bool caught_up = db::file_new_jobs(connection, newest);
  read_all(connection);
  const bool short_queue = std::ranges::none_of(queues_, &JobQueue::more);
  if ((short_queue && db::file_missed_jobs(connection)) || misfiled_) read_all(connection);

  newest_ = caught_up ? newest : ResultId{};
  read_at_ = Clock::now();
  cost_ = read_at_ - start;
  return true;
}

void JobIndex::read_all(db::Connection& connection) {
  const std::vector<Kind> kinds = db::queued_kinds(connection);
  depth_ = std::max(least_depth, budget_ / std::max<std::size_t>(2, kinds.size()));
  least_demands_ = db::least_demands(connection);
  queues_.clear();
  misfiled_ = false;
  read(connection, kinds);
}

void JobIndex::read(db::Connection& connection, const std::vector<Kind>& kinds) {
  auto heads = db::read_heads(connection, kinds, depth_);
  std::erase_if(queues_, [&](const JobQueue& queue) { return running_low_.contains(queue.kind); });
  running_low_.clear();

  // A job changes kind when its workunit is edited, or is pinned by the sending of another copy.
  std::vector<Job> moved;
  for (auto& [kind, jobs] : heads) {
    JobQueue queue{.kind = kind, .more = jobs.size() == depth_};
    for (const Job& job : jobs) (kind_of(job) == kind ? queue.jobs : moved).push_back(job);
    if (queue.jobs.empty()) continue;
    std::ranges::sort(queue.jobs, goes_before);
    queue.example = queue.jobs.front();
    const auto least = least_demands_.find(kind);
    queue.easiest = least == least_demands_.end() ? easiest_like(queue.example)
                                                  : easier_of(queue.example, least->second);
    for (const Job& job : queue.jobs) queue.easiest = easier_of(queue.easiest, job);
    queues_.push_back(std::move(queue));
  }
  db::file_jobs(connection, moved);
  misfiled_ = !moved.empty();
}

void JobIndex::forget(const std::unordered_set<ResultId>& gone, const std::set<Kind>& contested) {
  running_low_.insert(contested.begin(), contested.end());
  if (gone.empty()) return;
  for (JobQueue& queue : queues_) {
    std::erase_if(queue.jobs, [&](const Job& job) { return gone.contains(job.result); });
    if (!queue.jobs.empty()) queue.example = queue.jobs.front();
    if (queue.more && queue.jobs.size() < depth_ / 2) running_low_.insert(queue.kind);
  }
}

}  // namespace allot::service
