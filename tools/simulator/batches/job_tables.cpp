#include "simulator/batches/job_tables.h"

#include <algorithm>
#include <span>

namespace allot::simulator {
namespace {

// The results of jobs that never run out have the ids below this.
constexpr std::int64_t first_copy_id = 1'000'000'000;

std::size_t copy_index(ResultId result) {
  return static_cast<std::size_t>(number(result) - first_copy_id);
}

}  // namespace

ResultId JobTables::id_of_copy(std::size_t copy) {
  return ResultId{first_copy_id + static_cast<std::int64_t>(copy)};
}

const JobTables::Job* JobTables::job_of(ResultId result) const {
  return number(result) < first_copy_id ? nullptr : &jobs_[copies_[copy_index(result)].job];
}

void JobTables::submit(const WorldBatch& batch, TimePoint now) {
  batches_.push_back({now, jobs_.size(), batch.jobs.size()});
  for (const Fpops size : batch.jobs) {
    jobs_.push_back({batches_.size() - 1, size, batch.quorum});
    replace_if_needed(jobs_.size() - 1);
  }
}

void JobTables::add_copy(std::size_t job) {
  unsent_.emplace(job, copies_.size());
  jobs_[job].copies.push_back(copies_.size());
  copies_.push_back({job});
}

void JobTables::replace_if_needed(std::size_t job) {
  const auto open = std::ranges::count_if(jobs_[job].copies, [&](std::size_t copy) {
    return copies_[copy].state != ServerState::over;
  });
  for (auto have = open + jobs_[job].successes; have < jobs_[job].quorum; ++have) add_copy(job);
}

void JobTables::note_sent(ResultId result, HostId host, Flops peak, TimePoint now) {
  const std::size_t index = copy_index(result);
  Copy& copy = copies_[index];
  copy = {.job = copy.job,
          .state = ServerState::in_progress,
          .host = host,
          .sent = now,
          .nominal = app_.estimate / peak};
  unsent_.erase({copy.job, index});
  running_.insert(index);
  by_deadline_.push_back(index);
}

void JobTables::note_report(ResultId result, bool succeeded, Seconds elapsed, TimePoint now) {
  const std::size_t index = copy_index(result);
  Copy& copy = copies_[index];
  Job& job = jobs_[copy.job];
  copy.state = ServerState::over;
  copy.received = now;
  copy.elapsed = elapsed;
  running_.erase(index);
  if (succeeded) batches_[job.batch].returned.push_back(index);
  if (job.is_done()) return;
  if (!succeeded) {
    replace_if_needed(copy.job);
    return;
  }
  copy.counted = true;
  if (++job.successes < job.quorum) return;
  job.done = now;
  batches_[job.batch].ends.push_back(now);
  for (const std::size_t other : job.copies) {
    running_.erase(other);
    if (unsent_.erase({copy.job, other}) > 0) copies_[other].state = ServerState::over;
  }
}

void JobTables::time_out(TimePoint now) {
  for (; !by_deadline_.empty() && later(copies_[by_deadline_.front()].sent, app_.deadline) < now;
       by_deadline_.pop_front()) {
    if (running_.erase(by_deadline_.front()) == 0) continue;
    copies_[by_deadline_.front()].state = ServerState::over;
    replace_if_needed(copies_[by_deadline_.front()].job);
  }
}

std::vector<SendableResult> JobTables::offers_for(HostId host, std::size_t most,
                                                  bool hurried_too) const {
  std::vector<SendableResult> offers;
  for (auto next = unsent_.begin(); next != unsent_.end() && offers.size() < most; ++next) {
    const Job& job = jobs_[next->first];
    const auto is_its = [&](std::size_t copy) { return copies_[copy].host == host; };
    if ((job.hurried && !hurried_too) || std::ranges::any_of(job.copies, is_its) ||
        (!offers.empty() && offers.back().workunit == id_of_job(next->first))) {
      continue;
    }
    offers.push_back({.result = id_of_copy(next->second),
                      .workunit = id_of_job(next->first),
                      .app = AppId{1},
                      .batch = static_cast<int>(job.batch) + 1,
                      .estimate = app_.estimate,
                      .bound = app_.estimate * app_.bound_ratio,
                      .delay_bound = app_.deadline});
  }
  return offers;
}

BatchView JobTables::view_of(std::size_t batch) const {
  const Batch& row = batches_[batch];
  const auto first_unsent = [&](std::size_t job) { return unsent_.lower_bound({job, 0}); };
  BatchView view{.started = row.submitted,
                 .size = static_cast<double>(row.size),
                 .unsent = static_cast<double>(std::distance(
                     first_unsent(row.first_job), first_unsent(row.first_job + row.size)))};
  for (const std::size_t index :
       std::span(row.returned).last(std::min(row.returned.size(), BatchView::most_returns))) {
    const Copy& copy = copies_[index];
    view.returns.push_back(
        {copy.host, copy.sent, copy.received, copy.elapsed, copy.nominal, app_.estimate});
  }
  for (const std::size_t index : running_) {
    const Copy& copy = copies_[index];
    const Job& job = jobs_[copy.job];
    if (job.batch != batch) continue;
    view.flights.push_back({id_of_job(copy.job), copy.host, copy.sent, copy.nominal});
    view.jobs[id_of_job(copy.job)] = {job.quorum - job.successes,
                                      first_unsent(copy.job) != first_unsent(copy.job + 1)};
  }
  return view;
}

}  // namespace allot::simulator
