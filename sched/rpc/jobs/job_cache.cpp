#include "rpc/jobs/job_cache.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "db/allot/queue.h"
#include "db/stock/sendable_row.h"

namespace allot::rpc {
namespace {

constexpr std::chrono::seconds longest_use{1};
constexpr std::size_t least_depth = 4;
constexpr std::size_t usual_depth = 16;
constexpr std::size_t least_busy_depth = 32;
constexpr std::size_t groups_ahead = 4;
constexpr std::size_t lanes = 8;
constexpr std::chrono::seconds lane_tenure{5};
constexpr std::size_t cheap_to_read = 256;
constexpr int use_per_cost = 20;
constexpr int most_mending_passes = 200;
constexpr std::size_t deepest_mending = 10'000;

}  // namespace

db::Head JobCache::head_of(Bucket bucket) const {
  const auto found = paces_.find(bucket);
  if (found == paces_.end()) return {bucket, idle_depth_};
  const Pace& pace = found->second;
  const std::size_t most = std::max(least_busy_depth, budget_ / paces_.size());
  const std::size_t depth = std::clamp(groups_ahead * pace.peak, least_busy_depth, most);
  return {bucket, depth, pace.lane * 4 * depth};
}

void JobCache::note_demand(const std::map<Bucket, std::size_t>& taken,
                           const std::set<Bucket>& contested) {
  for (const auto& [bucket, count] : taken) {
    Pace& pace = paces_[bucket];
    pace.peak = std::max(pace.peak, count);
    if (!contested.contains(bucket)) continue;
    // Only one that meets a rival again moves, so a job that was merely cancelled changes no order.
    if (Clock::now() - pace.contested_at < longest_use) pace.lane = random_() % lanes;
    pace.contested_at = Clock::now();
  }
  for (const JobQueue& queue : queues_) {
    if (queue.more && queue.jobs.size() < head_of(queue.bucket).depth / groups_ahead)
      running_low_.insert(queue.bucket);
  }
}

void JobCache::step_aside() {
  for (const JobQueue& queue : queues_) {
    Pace& pace = paces_[queue.bucket];
    pace.peak = std::max(pace.peak, least_depth);
    pace.lane = random_() % lanes;
    pace.contested_at = Clock::now();
  }
}

// New results are looked at at once, unless that would take over a twentieth of the time.
bool JobCache::is_stale(ResultId newest) const {
  const auto age = Clock::now() - read_at_;
  if (read_at_ == Clock::time_point{} || age > longest_use) return true;
  std::size_t size = 0;
  for (const JobQueue& queue : queues_) size += queue.jobs.size();
  return newest != newest_ && (size < cheap_to_read || age > cost_ * use_per_cost);
}

void JobCache::refresh(db::Connection& connection, const Settings& settings) {
  const ResultId newest = db::newest_result(connection);
  if (!is_stale(newest)) {
    read(connection, {running_low_.begin(), running_low_.end()});
    if (misfiled_.empty()) return;
  }
  const auto start = Clock::now();
  for (auto& [bucket, pace] : paces_) {
    pace.peak = start - read_at_ > lane_tenure ? 0 : pace.peak * 3 / 4;
    if (start - pace.contested_at > lane_tenure) pace.lane = 0;  // Or nobody might be at the head.
  }
  std::erase_if(paces_, [&](const auto& entry) { return entry.second.peak == 0; });
  rules_ = db::queue_rules(connection, settings);
  while (!db::index_new_jobs(connection, newest, rules_, settings.feeder.sharing)) {
  }
  read_all(connection);
  const bool short_queue = misfiled_.empty() && std::ranges::none_of(queues_, &JobQueue::more);
  if ((short_queue && db::index_missed_jobs(connection, rules_)) || !misfiled_.empty()) {
    mend(connection);
    read_all(connection);
  }

  newest_ = newest;
  read_at_ = Clock::now();
  cost_ = read_at_ - start;
}

void JobCache::read_all(db::Connection& connection) {
  least_demands_ = db::least_demands(connection);
  const std::vector<Bucket> buckets = db::queued_buckets(connection, least_demands_);
  idle_depth_ =
      std::clamp(budget_ / std::max<std::size_t>(1, buckets.size()), least_depth, usual_depth);
  queues_.clear();
  misfiled_.clear();
  read(connection, buckets);
}

// A job changes bucket when its workunit is edited, or is tied by another scheduler. One that
// another program has sent or cancelled would be passed over again and again.
db::Heads JobCache::read_and_reindex(db::Connection& connection,
                                     const std::vector<db::Head>& heads) {
  db::Heads found = db::read_heads(connection, heads, rules_);
  std::vector<SendableResult> moved;
  std::vector<ResultId> gone;
  for (const auto& [bucket, head] : found) {
    std::ranges::copy(head.gone, std::back_inserter(gone));
    if (!head.gone.empty()) misfiled_.insert(bucket);
    for (const SendableResult& job : head.jobs) {
      if (bucket_of(job) == bucket) continue;
      moved.push_back(job);
      misfiled_.insert(bucket);
    }
  }
  db::index_jobs(connection, moved);
  db::unindex_jobs(connection, gone);
  db::unindex_inputs(connection, gone);
  return found;
}

// An edit often takes in many jobs, which must not hide those behind them.
void JobCache::mend(db::Connection& connection) {
  std::size_t depth = idle_depth_;
  for (int pass = 0; pass < most_mending_passes && !misfiled_.empty(); ++pass) {
    depth = std::min(depth * 4, deepest_mending);
    std::vector<db::Head> heads;
    for (const Bucket bucket : std::exchange(misfiled_, {}))
      heads.push_back({bucket, depth, head_of(bucket).offset});
    std::ignore = read_and_reindex(connection, heads);
  }
}

void JobCache::read(db::Connection& connection, const std::vector<Bucket>& buckets) {
  std::vector<db::Head> heads;
  heads.reserve(buckets.size());
  for (const Bucket bucket : buckets) heads.push_back(head_of(bucket));
  db::Heads found = read_and_reindex(connection, heads);
  std::erase_if(queues_,
                [&](const JobQueue& queue) { return running_low_.contains(queue.bucket); });
  running_low_.clear();

  for (auto& [bucket, head] : found) {
    JobQueue queue{.bucket = bucket, .more = head.more};
    queue.jobs = std::move(head.jobs);
    std::erase_if(queue.jobs,
                  [&](const SendableResult& job) { return bucket_of(job) != queue.bucket; });
    if (queue.jobs.empty()) continue;
    std::ranges::sort(queue.jobs, goes_before);
    queue.example = queue.jobs.front();
    const auto least = least_demands_.find(bucket);
    queue.easiest = least == least_demands_.end() ? easiest_like(queue.example)
                                                  : easier_of(queue.example, least->second);
    for (const SendableResult& job : queue.jobs) queue.easiest = easier_of(queue.easiest, job);
    queues_.push_back(std::move(queue));
  }
}

void JobCache::reindex(db::Connection& connection, const std::vector<WorkunitId>& workunits) {
  const std::vector<SendableResult> copies = db::unsent_results(connection, workunits, rules_);
  db::index_jobs(connection, copies);
  std::unordered_set<ResultId> moved;
  std::set<Bucket> buckets;
  for (const SendableResult& job : copies) {
    moved.insert(job.result);
    buckets.insert(bucket_of(job));
    if (const auto least = least_demands_.find(bucket_of(job)); least != least_demands_.end()) {
      least->second = easier_of(least->second, job);
    }
  }
  forget(moved, buckets);
}

void JobCache::forget(const std::unordered_set<ResultId>& gone, const std::set<Bucket>& changed) {
  running_low_.insert(changed.begin(), changed.end());
  if (gone.empty()) return;
  for (JobQueue& queue : queues_) {
    std::erase_if(queue.jobs, [&](const SendableResult& job) { return gone.contains(job.result); });
    if (!queue.jobs.empty()) queue.example = queue.jobs.front();
  }
}

}  // namespace allot::rpc
