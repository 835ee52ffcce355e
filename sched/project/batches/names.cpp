#include "project/batches/names.h"

#include <limits>

#include "base/spelling.h"
#include "base/text.h"
#include "db/batches/archive.h"
#include "project/jobs/submit_error.h"

namespace allot::project {
namespace {

class NameFinder {
 public:
  NameFinder(db::Connection& connection, const Requester& requester, const std::string& name)
      : connection_(connection),
        requester_(requester),
        name_(name),
        stored_(requester.stored_name(name)),
        // The database could not even compare some others with its names.
        is_possible_(!requester.submitter || is_ascii(name)) {}

  [[nodiscard]] std::optional<db::Batch> batch(bool by_number) const {
    if (!is_possible_) return std::nullopt;
    auto found =
        by_number ? db::batch_titled(connection_, stored_) : db::find_batch(connection_, stored_);
    return found && requester_.reaches(*found) ? found : std::nullopt;
  }

  [[nodiscard]] std::optional<WorkunitId> job() const {
    if (!is_possible_) return std::nullopt;
    const std::vector<WorkunitId> jobs = db::jobs_named(connection_, {&stored_, 1});
    return !jobs.empty() && reaches(jobs.front()) ? std::optional(jobs.front()) : std::nullopt;
  }

  [[nodiscard]] std::optional<db::JobRecord> record() const {
    auto found = is_possible_ ? db::job_record(connection_, stored_) : std::nullopt;
    return found && reaches(found->id) ? found : purged_job();
  }

  [[nodiscard]] std::optional<db::JobRecord> purged_job() const {
    if (!requester_.submitter) return db::archived_job(connection_, stored_);
    auto found = purged_job_of(connection_, requester_, name_);
    return found ? std::optional(std::move(found->record)) : std::nullopt;
  }

  [[nodiscard]] std::string nearest_batch() const {
    std::vector<std::string> names;
    for (const db::Batch& batch : newest_batches(100))
      names.push_back(requester_.own_name(batch.name));
    const std::string hint = suggestion(name_, {names.begin(), names.end()});
    return hint.empty() ? "; see `allot status`" : hint;
  }

 private:
  [[nodiscard]] bool reaches(WorkunitId job) const {
    return !requester_.submitter ||
           requester_.reaches(db::batch_holding(connection_, job).value_or(db::Batch{}));
  }

  [[nodiscard]] std::vector<db::Batch> newest_batches(std::size_t most) const {
    if (!requester_.submitter) return db::newest_batches(connection_, most);
    return db::newest_batches_of(connection_, requester_.submitter->id, requester_.prefix(),
                                 std::numeric_limits<int>::max(), most);
  }

  db::Connection& connection_;
  const Requester& requester_;
  const std::string& name_;
  std::string stored_;
  bool is_possible_;
};

SubmitError unknown_name(const std::string& message) {
  return {SubmitError::Kind::not_found, message};
}

}  // namespace

std::optional<FoundJob> purged_job_of(db::Connection& connection, const Requester& requester,
                                      const std::string& name) {
  constexpr int all = std::numeric_limits<int>::max();
  const std::string wanted = lower(requester.stored_name(name));
  std::optional<FoundJob> found;
  if (!requester.submitter) return found;
  for (const db::Batch& batch :
       db::newest_batches_of(connection, requester.submitter->id, requester.prefix(), all, all)) {
    db::each_archived_job(connection, batch.id, [&](const db::JobRecord& job) {
      if (lower(job.name) == wanted) found = {batch, job};
    });
    if (found) break;
  }
  return found;
}

db::Batch batch_named(db::Connection& connection, const Requester& requester,
                      const std::string& name) {
  const NameFinder find(connection, requester, name);
  if (auto batch = find.batch(true)) return std::move(*batch);
  const char* of_a_job = requester.submitter
                             ? "; that is a job, so see `allot logs`"
                             : "; that is a job, so see `allot logs` or `allot explain --job`";
  throw unknown_name(
      fmt::format("there is no batch named {}{}", name,
                  find.job() || find.purged_job() ? of_a_job : find.nearest_batch()));
}

db::JobRecord job_named(db::Connection& connection, const Requester& requester,
                        const std::string& name) {
  const NameFinder find(connection, requester, name);
  if (auto record = find.record()) return std::move(*record);
  const bool is_batch = find.batch(true).has_value();
  throw unknown_name(fmt::format("there is no job named {}; `allot jobs {}` lists {} jobs", name,
                                 is_batch ? name : "BATCH",
                                 is_batch ? "that batch's" : "a batch's"));
}

Named batches_and_jobs(db::Connection& connection, const Requester& requester,
                       const std::vector<std::string>& names, std::string_view verb) {
  Named named;
  for (const std::string& name : names) {
    const NameFinder find(connection, requester, name);
    const std::optional<WorkunitId> job = find.job();
    if (const auto batch = find.batch(!job)) {
      named.batches.push_back(*batch);
    } else if (job) {
      named.jobs.push_back(*job);
    } else if (const auto purged = find.purged_job()) {
      throw unknown_name(fmt::format(
          "{} ended long ago and has been purged; nothing was {}{}", name, verb,
          purged->status == JobStatus::done ? "" : ". To run it, submit it to its batch again"));
    } else {
      throw unknown_name(fmt::format("there is no batch or job named {}; nothing was {}{}", name,
                                     verb, find.nearest_batch()));
    }
  }
  return named;
}

}  // namespace allot::project
