#include "project/housekeeping/purge.h"

#include <algorithm>
#include <exception>
#include <map>

#include "base/text.h"
#include "db/allot/uploads.h"
#include "db/batches/archive.h"
#include "db/batches/purging.h"
#include "db/batches/removal.h"
#include "db/batches/submitters.h"
#include "db/core/lease.h"
#include "db/core/schema.h"
#include "db/stock/life_cycle.h"
#include "policy/lifecycle/retention.h"
#include "project/batches/causes.h"
#include "project/files/storage.h"
#include "project/jobs/resubmission.h"
#include "project/jobs/submission.h"
#include "project/results/answers.h"
#include "project/results/outputs.h"
#include "project/results/templates.h"

namespace allot::project {
namespace {

constexpr std::size_t jobs_seen_in_a_purge = 4000;
constexpr std::size_t jobs_purged_at_once = 500;
constexpr std::string_view purging_state = "purging_since";
constexpr std::string_view lasting_uploads_state = "has_lasting_uploads";

db::JobRecord remains_of(const config::Project& project, db::JobRecord job,
                         const Workunit& workunit) {
  const std::string reason = reason_of(job);
  if (job.status == JobStatus::failed && !job.attempts.empty()) {
    job.host = job.attempts.back().host;
    job.version = job.attempts.back().version;
    job.run_time = job.attempts.back().elapsed;
  }
  const db::Attempt* told = job.status == JobStatus::failed ? telling_attempt(job) : nullptr;
  const Result* answer = job.status == JobStatus::done ? workunit.canonical_result() : nullptr;
  job.purged = {reason,
                static_cast<int>(job.attempts.size()),
                job.status == JobStatus::done ? digest_of_essence(project, workunit) : 0,
                workunit.rules.needs_wrapper,
                told != nullptr ? told->host : HostId{},
                answer != nullptr ? answer_names(project, *answer) : std::vector<std::string>{}};
  return job;
}

// Uploads go before the rows that name them. Other jobs may use the rest, so that is only noted.
void release_files_of(const Housekeeping& step, const std::string& batch, const Workunit& workunit,
                      db::JobFiles& spare) {
  const config::Project& project = step.project;
  for (const Result& result : workunit.results) {
    if (contains(result.xml, "no_delete"))
      db::write_state(step.connection, lasting_uploads_state, 1);
    if (result.deletion != Stage::done && result.sent != TimePoint{})
      delete_uploads(project, result);
  }
  if (!workunit.has_canonical_result())
    drop_failed_uploads(step.connection, project, batch, workunit.name);
  if (workunit.output_template.starts_with(stored_template_prefix))
    spare.templates.insert(workunit.output_template);
  if (contains(workunit.name, "nodelete")) return;
  for (const InputFile& file : inputs_of(project, workunit.xml)) {
    if (file.belongs_to_jobs && (file.is_shared || workunit.deletion != Stage::done))
      spare.inputs.insert(file.name);
  }
}

std::size_t purge_of_batch(const Housekeeping& step, int batch,
                           std::span<const db::RestingJob> jobs) {
  db::Connection& connection = step.connection;
  const std::string name = db::batch_name(connection, batch);
  const db::Lease lease(connection, lease_of_batch(name));
  if (!lease) return 0;
  std::vector<WorkunitId> ids;
  TimePoint ended;
  for (const db::RestingJob& job : jobs) {
    ids.push_back(job.id);
    ended = std::max(ended, job.last_change);
  }

  db::Transaction transaction(connection);
  std::map<WorkunitId, Workunit> resting;
  for (Workunit& workunit : db::lock_workunits(connection, std::exchange(ids, {}))) {
    if (policy::is_at_rest(workunit)) resting[ids.emplace_back(workunit.id)] = std::move(workunit);
  }
  if (ids.empty()) return 0;
  db::JobFiles spare;
  std::vector<WorkunitId> targeted;
  std::vector<db::JobRecord> records = db::job_records(connection, ids);
  for (db::JobRecord& record : records) {
    const Workunit& workunit = resting.at(record.id);
    record = remains_of(step.project, record, workunit);
    release_files_of(step, name, workunit, spare);
    if (workunit.targeted) targeted.push_back(workunit.id);
  }
  db::archive_jobs(connection, batch, std::move(records), db::is_trusted_only(connection, batch),
                   ended);
  db::note_spare_files(connection, spare);
  db::drop_assignments_of(connection, targeted);
  db::keep_answers_counted(connection, batch, ids);
  db::drop_jobs(connection, ids);
  transaction.commit();
  return ids.size();
}

}  // namespace

bool purges(const config::Project& project) {
  return project.options.life_cycle && project.options.scheduling.purge_after > Seconds{};
}

TimePoint start_of_purging(const Housekeeping& step) {
  TimePoint since = db::read_time(step.connection, purging_state);
  if (since != TimePoint{} && since <= later(step.now, one_day)) return since;
  const fs::path uploads = step.project.directory / step.project.options.upload_dir;
  const bool has_a_past = db::newest_workunit(step.connection) != WorkunitId{} ||
                          (fs::exists(uploads) && !fs::is_empty(uploads));
  since = has_a_past ? step.now : later(TimePoint{}, Seconds{1});
  db::write_time(step.connection, purging_state, since);
  return since;
}

void note_break_in_purging(db::Connection& connection) {
  if (db::read_state(connection, purging_state) != 0) db::write_state(connection, purging_state, 0);
}

bool has_had_lasting_uploads(db::Connection& connection) {
  return db::read_state(connection, lasting_uploads_state) != 0;
}

std::size_t purge_jobs(const Housekeeping& step) {
  const TimePoint since = start_of_purging(step);
  const TimePoint before = later(step.now, -step.retention());
  if (since > before) return 0;
  std::map<int, std::vector<db::RestingJob>> by_batch;
  for (const db::RestingJob& job :
       db::next_resting_jobs(step.connection, before, jobs_seen_in_a_purge)) {
    if (policy::has_been_kept(job.has_answer, std::max(job.last_change, since), step.retention(),
                              step.now))
      by_batch[job.batch].push_back(job);
  }
  std::size_t purged = 0;
  std::exception_ptr fault;  // One batch's must not hold up the others.
  for (const auto& batch : by_batch) {
    const auto purge_some = [&](std::span<const db::RestingJob> jobs) {
      if (!step.interrupted()) purged += purge_of_batch(step, batch.first, jobs);
    };
    try {
      db::in_batches(batch.second, purge_some, jobs_purged_at_once);
    } catch (const std::exception&) {
      fault = std::current_exception();
    }
  }
  if (fault) std::rethrow_exception(fault);
  return purged;
}

}  // namespace allot::project
