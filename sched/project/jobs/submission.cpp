#include "project/jobs/submission.h"

#include <future>
#include <limits>
#include <map>

#include "base/clock.h"
#include "base/digest.h"
#include "base/format.h"
#include "base/text.h"
#include "db/allot/dedicated_hosts.h"
#include "db/batches/archive.h"
#include "db/core/lease.h"
#include "db/stock/accounts.h"
#include "project/apps/apps.h"
#include "project/batches/finishing.h"
#include "project/files/downloads.h"
#include "project/jobs/job_maker.h"
#include "project/jobs/resubmission.h"
#include "project/jobs/runtime.h"
#include "project/submitters/quota.h"
#include "project/submitters/rights.h"

namespace allot::project {
namespace {

constexpr std::size_t jobs_per_lot = 1000;
constexpr std::size_t bytes_per_lot = 8'000'000;

std::string batch_name_of(const BatchSpec& spec) {
  return spec.batch.value_or("").empty() ? spec.job_name : spec.batch.value_or("");
}

// A slip would keep the jobs out of their reservations, and nothing would say why.
void check_labels(db::Connection& connection, const config::Project& project,
                  const BatchSpec& spec) {
  const std::string name = lower(spec.job_class);
  const auto& file = project.reservations;
  if (!name.empty() && name != lower(spec.app) &&
      !(file && (file->dedicated_hosts.classes.contains(name) || file->apps.contains(name)))) {
    throw SubmitError(SubmitError::Kind::not_found,
                      fmt::format("{} has no class {}", config::reservations_file, spec.job_class));
  }
  if (spec.owner != UserId{} && db::find_users(connection, {}, std::array{spec.owner}).empty()) {
    throw SubmitError(SubmitError::Kind::not_found,
                      fmt::format("there is no user {}", number(spec.owner)));
  }
}

// About what its rows take.
std::size_t bytes_of_rows(const db::NewJob& job) {
  constexpr std::size_t bytes_of_a_row = 1000;
  std::size_t bytes = bytes_of_a_row + job.workunit.xml.size() + job.row.size();
  for (const Result& result : job.workunit.results) bytes += bytes_of_a_row + result.xml.size();
  return bytes;
}

double disk_use_of(const MadeJob& job) {
  std::uintmax_t bytes = bytes_of_rows(job.rows);
  for (const Publication& input : job.files) bytes += input.file.size;
  return static_cast<double>(bytes);
}

// A template may name the batch by its id. Jobs that join one for trusted accounts are for those.
void follow_batch(db::Connection& connection, BatchSpec& spec) {
  const int of_template = spec.input_template ? spec.input_template->batch : 0;
  if (of_template != 0 && spec.batch.value_or("").empty()) {
    const auto batch = db::batch_with_id(connection, of_template);
    spec.batch = batch ? std::optional(batch->name) : std::nullopt;
  }
  if (!spec.batch || batch_name_of(spec).empty()) return;
  if (const auto batch = db::find_batch(connection, batch_name_of(spec)))
    spec.trusted_only = spec.trusted_only || db::is_trusted_only(connection, batch->id);
}

// A job's own name is checked, and stored, as its batch's is.
void adopt_own_names(BatchSpec& spec) {
  spec.jobs.at = [at = std::move(spec.jobs.at),
                  prefix = spec.requester.prefix()](std::size_t index) {
    JobSpec job = at(index);
    if (job.name.empty()) return job;
    require_plain_name(job.name, "the name of a job");
    job.name.insert(0, prefix);
    return job;
  };
}

class Submission {
 public:
  Submission(db::Connection& connection, const config::Project& project, const BatchSpec& spec,
             const ProgressReporter& progress)
      : connection_(connection),
        project_(project),
        spec_(spec),
        progress_(progress),
        app_(app_to_run(connection, spec)),
        room_(spec.requester.submitter ? room_left(connection, *spec.requester.submitter)
                                       : std::numeric_limits<double>::infinity()),
        staging_(connection, project, room_),
        maker_(project, spec, app_.id, abilities_of(app_), current_time()),
        earlier_(project, spec, app_),
        name_(batch_name_of(spec)) {}

  Submitted run() && {
    maker_.read_shared_inputs(&staging_);
    description_ = "allot submit " + spec_.requester.stored_name(spec_.request_id.empty()
                                                                     ? maker_.fingerprint()
                                                                     : spec_.request_id);
    stage_own_inputs();
    maker_.outputs().store(project_);

    // This also waits while the server undoes a submission that was interrupted.
    const db::Lease lease(connection_, lease_of_batch(name_.empty() ? description_ : name_),
                          Seconds{1800});
    if (!lease) {
      throw SubmitError(SubmitError::Kind::conflict,
                        "another submission to this batch is still running");
    }
    db::Transaction transaction(connection_);
    const db::Batch batch = open_batch();
    result_ = {.batch = spec_.batch ? batch.name : "",
               .has_outputs = maker_.outputs().has_files(),
               .warnings = maker_.warnings()};
    // More may have been purged while the inputs were read.
    if (spec_.batch) look_for_purged_jobs(batch);
    add_jobs(batch);
    if (result_.added > 0) publish(maker_.shared_files());
    if (const auto& submitter = spec_.requester.submitter; submitter && result_.added > 0)
      charge(*submitter, batch);
    for (const auto& outputs : own_outputs_) outputs->store(project_);
    if (spec_.batch) db::count_into_batch(connection_, batch.id, result_.added - run_again_);
    staging_.commit(transaction);
    if (spec_.batch) {
      db::announce_batch(connection_, batch.id, result_.added > 0);
      renew_outlook(connection_, project_, batch.id, current_time());
      if (result_.present > 0) db::record_batch_outcome(connection_, batch.id, current_time());
    }
    return std::move(result_);
  }

 private:
  // A batch whose submitter was never told of it is known again by its description.
  [[nodiscard]] std::optional<db::Batch> find_batch() const {
    if (!spec_.batch) return std::nullopt;
    return name_.empty()
               ? db::find_described_batch(connection_, description_, !spec_.request_id.empty())
               : db::find_batch(connection_, name_);
  }

  [[nodiscard]] const std::string& stem_in(const db::Batch& batch) const {
    return spec_.job_name.empty() ? batch.name : spec_.job_name;
  }

  // The batch may have far more of them than would fit in memory.
  void look_for_purged_jobs(const db::Batch& batch) {
    const std::int64_t archived = db::archived_jobs_in(connection_, batch.id);
    if (std::exchange(archived_, archived) == archived) return;
    std::set<std::string> names;
    for (std::size_t index = 0; index < spec_.jobs.size; ++index)
      names.insert(lower(spec_.jobs.at(index).name_with(stem_in(batch))));
    purged_ = db::archived_jobs_named(connection_, batch.id, names);
  }

  [[nodiscard]] bool is_purged_and_done(const std::string& name) const {
    const auto job = purged_.find(lower(name));
    return job != purged_.end() && job->second.status == JobStatus::done;
  }

  // The inputs of jobs that the batch has already are read, to compare them, and not copied.
  void stage_own_inputs() {
    const std::optional<db::Batch> batch = find_batch();
    if (batch) look_for_purged_jobs(*batch);
    for (std::size_t index = 0; index < spec_.jobs.size; ++index) {
      const JobSpec job = spec_.jobs.at(index);
      if (job.inputs.empty()) continue;
      const std::string name = batch ? job.name_with(stem_in(*batch)) : "";
      const bool is_present =
          batch && (is_purged_and_done(name) || !db::jobs_named(connection_, {&name, 1}).empty());
      own_inputs_[index] = maker_.read_own_inputs(job, is_present ? nullptr : &staging_);
      if (progress_) progress_(index + 1, spec_.jobs.size);
    }
  }

  db::Batch open_batch() {
    if (!spec_.batch) {
      return {spec_.input_template ? spec_.input_template->batch : 0,
              name_.empty() ? fmt::format("{:.100}_{:.8}", spec_.app, random_token()) : name_,
              true};
    }
    const Credentials labels{lower(spec_.job_class), spec_.owner};
    if (const auto found = find_batch()) {
      const auto conflict = [&](std::string_view what) {
        return SubmitError(SubmitError::Kind::conflict,
                           fmt::format("batch {} {}", found->name, what));
      };
      if (labels != Credentials{} && labels != db::labels_of_batch(connection_, found->id))
        throw conflict("has another class or user");
      if (spec_.trusted_only != db::is_trusted_only(connection_, found->id))
        throw conflict("was submitted without --trusted-only; give these jobs another batch");
      return *found;
    }
    db::Batch batch = db::insert_batch(connection_, name_, app_.id, description_, current_time());
    if (name_.empty()) {
      batch.name = spec_.requester.stored_name(fmt::format("{:.100}_batch{}", spec_.app, batch.id));
      db::rename_batch(connection_, batch.id, batch.name);
    }
    db::label_batch(connection_, batch.id, labels.job_class, labels.submitter);
    return batch;
  }

  std::vector<MadeJob> make_lot(std::size_t first, const db::Batch& batch) {
    std::vector<MadeJob> jobs;
    const std::size_t end = std::min(first + jobs_per_lot, spec_.jobs.size);
    for (std::size_t index = first, bytes = 0; index < end && bytes < bytes_per_lot; ++index) {
      const JobSpec job = spec_.jobs.at(index);
      auto inputs = own_inputs_.extract(index);
      if (job.output_template) own_outputs_.insert(job.output_template);
      jobs.push_back(maker_.make(job, inputs ? inputs.mapped() : std::vector<JobInput>{},
                                 job.name_with(stem_in(batch)), batch.id));
      bytes += bytes_of_rows(jobs.back().rows);
    }
    return jobs;
  }

  // One lot is signed while the database takes the one before.
  void add_jobs(const db::Batch& batch) {
    const auto start_making = [&](std::size_t first) {
      return std::async(std::launch::async, [&, first] { return make_lot(first, batch); });
    };
    auto next = start_making(0);
    for (std::size_t first = 0; first < spec_.jobs.size;) {
      std::vector<MadeJob> jobs = next.get();
      next = start_making(first + jobs.size());
      add_lot(jobs, first, batch);
      first += jobs.size();
      if (progress_) progress_(result_.added + result_.present, spec_.jobs.size);
    }
  }

  void add_lot(std::vector<MadeJob>& jobs, std::size_t first, const db::Batch& batch) {
    if (project_.options.life_cycle && !has_room(project_, project_.directory, 0, Writer::adding))
      throw NoRoom(project_, "more jobs");
    std::vector<std::string> names;
    names.reserve(jobs.size());
    for (const MadeJob& job : jobs) names.push_back(job.rows.workunit.name);
    const auto stored = db::submitted_jobs(connection_, names);
    const bool may_repeat =
        !spec_.batch.value_or("").empty() || !batch.announced || !spec_.request_id.empty();

    std::vector<db::NewJob> rows;
    std::vector<std::int64_t> revived;
    names.clear();
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      db::NewJob& job = jobs[i].rows;
      if (const auto other = stored.find(lower(job.workunit.name)); other != stored.end()) {
        if (!may_repeat || other->second.workunit.batch != batch.id)
          throw name_is_taken(job.workunit.name);
        earlier_.require_same(spec_.jobs.at(first + i), job, other->second);
        ++result_.present;
        if (other->second.workunit.error_mask != 0) ++result_.to_retry;
        continue;
      }
      if (const auto old = purged_.find(lower(job.workunit.name)); old != purged_.end()) {
        const db::JobRecord& record = old->second;
        if (!may_repeat) throw name_is_taken(job.workunit.name);
        if (record.status == JobStatus::done && record.purged) {
          earlier_.require_same(spec_.jobs.at(first + i), job, record.name, *record.purged);
          ++result_.present;
          continue;
        }
        job.position = revived.emplace_back(record.position);
      }
      count_against_quota(jobs[i]);
      publish(jobs[i].files);
      names.push_back(job.workunit.name);
      rows.push_back(std::move(job));
    }
    if (spec_.batch && batch.announced)
      run_again_ += db::forget_purged_jobs(connection_, batch.id, names);
    db::unarchive_jobs(connection_, batch.id, revived);
    run_again_ += revived.size();
    db::insert_jobs(connection_, rows, current_time());
    result_.added += rows.size();
  }

  void count_against_quota(const MadeJob& job) {
    use_.own += disk_use_of(job);
    if (use_.own > room_) throw quota_exceeded(room_);
  }

  void charge(const db::Submitter& submitter, const db::Batch& batch) {
    for (const auto& [file, name] : maker_.shared_files())
      use_.shared_files[name] = static_cast<double>(file.size);
    db::add_disk_use(connection_, submitter.id, batch.id, use_);
    if (room_left(connection_, submitter) < 0) throw quota_exceeded(room_);
    require_few_enough_jobs(connection_, submitter);
  }

  void publish(const std::vector<Publication>& files) {
    for (const auto& [file, name] : files) staging_.publish(file, name);
  }

  db::Connection& connection_;
  const config::Project& project_;
  const BatchSpec& spec_;
  const ProgressReporter& progress_;
  App app_;
  double room_;
  db::BatchUse use_;
  Staging staging_;
  JobMaker maker_;
  Resubmission earlier_;
  std::string name_;  // Of the batch. Empty if it is to be made up.
  std::string description_;
  std::map<std::size_t, std::vector<JobInput>> own_inputs_;
  std::set<std::shared_ptr<const OutputTemplate>> own_outputs_;
  std::map<std::string, db::JobRecord> purged_;  // Of ours, by their lower-case names.
  std::int64_t archived_ = 0;                    // All the batch's, when those were read.
  std::size_t run_again_ = 0;
  Submitted result_;
};

}  // namespace

void check_and_complete(db::Connection& connection, const config::Project& project,
                        BatchSpec& spec) {
  if (spec.jobs.size == 0)
    throw SubmitError(SubmitError::Kind::invalid, "there are no jobs to submit");
  if (!spec.job_name.empty()) require_plain_name(spec.job_name, "the name of a job");
  if (spec.batch && !spec.batch->empty()) require_plain_name(*spec.batch, "the name of a batch");
  hold_to_rights(connection, spec);
  adopt_own_names(spec);
  check_labels(connection, project, spec);
  follow_batch(connection, spec);
}

App app_to_run(db::Connection& connection, const BatchSpec& spec) {
  App app = find_app(connection, spec.app);
  if (spec.version == 0) return app;
  std::erase_if(app.versions, [&](const AppVersion& version) {
    return version.number != spec.version || version.deprecated || version.recalled ||
           version.number < app.min_version;
  });
  if (app.versions.empty()) {
    throw SubmitError(
        SubmitError::Kind::not_found,
        fmt::format("{} has no version {} in use", app.name, version_text(spec.version)));
  }
  return app;
}

std::string lease_of_batch(const std::string& batch) { return "submit_" + md5_hex(lower(batch)); }

SubmittersTurn::SubmittersTurn(db::Connection& connection, const Requester& requester) {
  if (requester.submitter &&
      !lease_.emplace(connection, "submitter_" + requester.prefix(), Seconds{20}))
    throw SubmitError(SubmitError::Kind::busy, "another submission of yours is still running");
}

Submitted submit(db::Connection& connection, const config::Project& project, BatchSpec spec,
                 const ProgressReporter& progress) {
  using enum SubmitError::Kind;
  try {
    check_and_complete(connection, project, spec);
    convert_runtime(connection, find_app(connection, spec.app).id, spec.figures, Remember::yes);
    const SubmittersTurn turn(connection, spec.requester);
    const Descriptor files_stay = share_folder(project.directory);
    return Submission(connection, project, spec, progress).run();
  } catch (const UnknownApp& error) {
    throw SubmitError(not_found, error.what());
  } catch (const NoRoom& error) {
    throw SubmitError(no_room, error.what());
  } catch (const std::invalid_argument& error) {
    throw SubmitError(invalid, error.what());
  } catch (const db::Error& error) {
    if (error.code() != db::Error::duplicate_key) throw;
    throw SubmitError(conflict, "another submission has just taken one of these jobs' names");
  }
}

}  // namespace allot::project
