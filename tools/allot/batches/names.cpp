#include "batches/names.h"

#include "base/spelling.h"
#include "db/batches/archive.h"

namespace allot::batches {
namespace {

std::string nearest_batch(db::Connection& connection, const std::string& name) {
  std::vector<std::string> names;
  for (const db::Batch& batch : db::newest_batches(connection, 100)) names.push_back(batch.name);
  const std::string hint = suggestion(name, {names.begin(), names.end()});
  return hint.empty() ? "; see `allot status`" : hint;
}

}  // namespace

db::Batch batch_named(db::Connection& connection, const std::string& name) {
  if (auto batch = db::batch_titled(connection, name)) return std::move(*batch);
  const bool is_job =
      !db::jobs_named(connection, {&name, 1}).empty() || db::archived_job(connection, name);
  throw std::runtime_error(
      fmt::format("there is no batch named {}{}", name,
                  is_job ? "; that is a job, so see `allot logs` or `allot explain --job`"
                         : nearest_batch(connection, name)));
}

Named batches_and_jobs(db::Connection& connection, const std::vector<std::string>& names,
                       std::string_view verb) {
  Named named;
  for (const std::string& name : names) {
    const std::vector<WorkunitId> jobs = db::jobs_named(connection, {&name, 1});
    const auto batch =
        jobs.empty() ? db::batch_titled(connection, name) : db::find_batch(connection, name);
    if (batch) {
      named.batches.push_back(*batch);
    } else if (!jobs.empty()) {
      named.jobs.push_back(jobs.front());
    } else if (const auto job = db::archived_job(connection, name)) {
      throw std::runtime_error(fmt::format(
          "{} ended long ago and has been purged; nothing was {}{}", name, verb,
          job->status == JobStatus::done ? "" : ". To run it, submit it to its batch again"));
    } else {
      throw std::runtime_error(fmt::format("there is no batch or job named {}; nothing was {}{}",
                                           name, verb, nearest_batch(connection, name)));
    }
  }
  return named;
}

}  // namespace allot::batches
