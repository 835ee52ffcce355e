#include "rpc/jobs/locality_lists.h"

#include <algorithm>

#include "db/allot/queue.h"
#include "policy/dispatch/holders.h"

namespace allot::rpc {
namespace {

constexpr std::size_t first_locality_list = 32;
constexpr std::size_t files_per_look = 16;

bool could_be_more_local(const Plan& plan) {
  const auto is_open = [](const Fill& fill) { return fill.left.open(); };
  const auto is_foreign = [](const Task& task) {
    return !task.local && !task.resent && !task.assigned;
  };
  return std::ranges::any_of(plan.fills, is_open) || std::ranges::any_of(plan.tasks, is_foreign);
}

}  // namespace

bool LocalityLists::extend(const policy::Snapshot& snapshot, const Plan& plan,
                           std::vector<JobQueue>& queues) {
  if (!could_be_more_local(plan)) return false;
  std::vector<FileKey> files = snapshot.files;
  if (snapshot.suggested_file != FileKey{}) files.push_back(snapshot.suggested_file);
  for (const Task& task : plan.tasks)
    files.insert(files.end(), task.job.files.begin(), task.job.files.end());

  const HostId host = snapshot.host.id;
  std::vector<FileKey> unknown;
  for (const FileKey file : files) {
    if (next_count_.try_emplace({host, file}, 0).second) unknown.push_back(file);
  }
  for (const FileKey file : db::files_with_work(connection_, unknown))
    next_count_[{host, file}] = first_locality_list;

  std::size_t fruitful = 0;
  std::set<FileKey> seen;
  for (const FileKey file : files) {
    const std::size_t count = next_count_[{host, file}];
    if (count == 0 || !seen.insert(file).second) continue;
    if (read(snapshot, file, count, queues) && ++fruitful == files_per_look) break;
  }
  return fruitful > 0;
}

bool LocalityLists::read(const policy::Snapshot& snapshot, FileKey file, std::size_t count,
                         std::vector<JobQueue>& queues) {
  const JobSearch search{.count = count,
                         .max_disk = snapshot.request.host.disk.free,
                         .taker = policy::taker_for({}, snapshot)};
  std::vector<SendableResult> jobs = db::jobs_using(connection_, file, search, rules_);
  next_count_[{snapshot.host.id, file}] = jobs.size() == count ? count * 4 : 0;

  std::erase_if(
      jobs, [&](const SendableResult& job) { return !added_.emplace(file, job.result).second; });
  for (const SendableResult& job : jobs) enqueue(queues, job, file);
  return !jobs.empty();
}

}  // namespace allot::rpc
