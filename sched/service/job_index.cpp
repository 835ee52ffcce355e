#include "service/job_index.h"

#include <algorithm>
#include <tuple>

#include "db/job_row.h"
#include "db/queue.h"

namespace allot::service {
namespace {

constexpr std::chrono::seconds longest_use{1};
constexpr std::size_t least_depth = 4;
constexpr std::size_t cheap_to_read = 256;
constexpr int use_per_cost = 20;
constexpr int most_mending_passes = 200;
constexpr std::size_t deepest_mending = 10'000;

}  // namespace

// New results are looked at at once, unless that would take over a twentieth of the time.
bool JobIndex::is_stale(ResultId newest) const {
  const auto age = Clock::now() - read_at_;
  if (read_at_ == Clock::time_point{} || age > longest_use) return true;
  std::size_t size = 0;
  for (const JobQueue& queue : queues_) size += queue.jobs.size();
  return newest != newest_ && (size < cheap_to_read || age > cost_ * use_per_cost);
}

bool JobIndex::refresh(db::Connection& connection, const Settings& settings) {
  const ResultId newest = db::newest_result(connection);
  if (!is_stale(newest)) {
    read(connection, {running_low_.begin(), running_low_.end()});
    if (misfiled_.empty()) return false;
  }
  const auto start = Clock::now();
  rules_ = db::queue_rules(connection, settings);
  while (!db::file_new_jobs(connection, newest, rules_)) {
  }
  read_all(connection);
  const bool short_queue = misfiled_.empty() && std::ranges::none_of(queues_, &JobQueue::more);
  if ((short_queue && db::file_missed_jobs(connection, rules_)) || !misfiled_.empty()) {
    mend(connection);
    read_all(connection);
  }

  newest_ = newest;
  read_at_ = Clock::now();
  cost_ = read_at_ - start;
  return true;
}

void JobIndex::read_all(db::Connection& connection) {
  const std::vector<Kind> kinds = db::queued_kinds(connection);
  depth_ = std::max(least_depth, budget_ / std::max<std::size_t>(2, kinds.size()));
  least_demands_ = db::least_demands(connection);
  queues_.clear();
  misfiled_.clear();
  read(connection, kinds);
}

// A job changes kind when its workunit is edited, or is tied by another scheduler.
std::map<Kind, std::vector<Job>> JobIndex::read_and_refile(db::Connection& connection,
                                                           const std::vector<Kind>& kinds,
                                                           std::size_t depth) {
  auto heads = db::read_heads(connection, kinds, depth, rules_);
  std::vector<Job> moved;
  for (const auto& [kind, jobs] : heads) {
    for (const Job& job : jobs) {
      if (kind_of(job) == kind) continue;
      moved.push_back(job);
      misfiled_.insert(kind);
    }
  }
  db::file_jobs(connection, moved);
  return heads;
}

// An edit often takes in many jobs, which must not hide those behind them.
void JobIndex::mend(db::Connection& connection) {
  std::size_t depth = depth_;
  for (int pass = 0; pass < most_mending_passes && !misfiled_.empty(); ++pass) {
    depth = std::min(depth * 4, deepest_mending);
    const std::vector<Kind> kinds(misfiled_.begin(), misfiled_.end());
    misfiled_.clear();
    std::ignore = read_and_refile(connection, kinds, depth);
  }
}

void JobIndex::read(db::Connection& connection, const std::vector<Kind>& kinds) {
  auto heads = read_and_refile(connection, kinds, depth_);
  std::erase_if(queues_, [&](const JobQueue& queue) { return running_low_.contains(queue.kind); });
  running_low_.clear();

  for (auto& [kind, jobs] : heads) {
    JobQueue queue{.kind = kind, .more = jobs.size() == depth_};
    queue.jobs = std::move(jobs);
    std::erase_if(queue.jobs, [&](const Job& job) { return kind_of(job) != queue.kind; });
    if (queue.jobs.empty()) continue;
    std::ranges::sort(queue.jobs, goes_before);
    queue.example = queue.jobs.front();
    const auto least = least_demands_.find(kind);
    queue.easiest = least == least_demands_.end() ? easiest_like(queue.example)
                                                  : easier_of(queue.example, least->second);
    for (const Job& job : queue.jobs) queue.easiest = easier_of(queue.easiest, job);
    queues_.push_back(std::move(queue));
  }
}

void JobIndex::refile(db::Connection& connection, const std::vector<WorkunitId>& workunits) {
  const std::vector<Job> copies = db::unsent_copies(connection, workunits, rules_);
  db::file_jobs(connection, copies);
  std::unordered_set<ResultId> moved;
  std::set<Kind> kinds;
  for (const Job& job : copies) {
    moved.insert(job.result);
    kinds.insert(kind_of(job));
    if (const auto least = least_demands_.find(kind_of(job)); least != least_demands_.end()) {
      least->second = easier_of(least->second, job);
    }
  }
  forget(moved, kinds);
}

void JobIndex::forget(const std::unordered_set<ResultId>& gone, const std::set<Kind>& changed) {
  running_low_.insert(changed.begin(), changed.end());
  if (gone.empty()) return;
  for (JobQueue& queue : queues_) {
    std::erase_if(queue.jobs, [&](const Job& job) { return gone.contains(job.result); });
    if (!queue.jobs.empty()) queue.example = queue.jobs.front();
    if (queue.more && queue.jobs.size() < depth_ / 2) running_low_.insert(queue.kind);
  }
}

}  // namespace allot::service
