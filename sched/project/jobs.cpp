#include "project/jobs.h"

#include <future>
#include <map>
#include <stdexcept>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "db/accounts.h"
#include "db/cluster.h"
#include "db/life_cycle.h"
#include "db/turns.h"
#include "project/apps.h"
#include "project/downloads.h"
#include "project/job_maker.h"
#include "project/storage.h"

namespace allot::project {
namespace {

// The inputs that a submission has published. They go again unless it is completed.
class Published {
 public:
  Published() = default;
  Published(const Published&) = delete;
  Published& operator=(const Published&) = delete;
  ~Published() {
    std::error_code ignored;
    for (const fs::path& path : paths_) fs::remove(path, ignored);
  }

  // The name follows from the content, so a file that is there is the right one.
  void add(const Publication& file) {
    if (fs::exists(file.target)) return;
    copy_durably(file.source, file.target);
    paths_.push_back(file.target);
  }
  void keep() { paths_.clear(); }

 private:
  std::vector<fs::path> paths_;
};

// A batch whose submitter was never told of it is known again by its description.
db::Batch batch_for(db::Connection& connection, const Submission& wanted, AppId app,
                    const JobMaker& maker) {
  std::string name = wanted.batch.value_or("");
  if (name.empty()) name = wanted.name;
  if (!wanted.batch) {
    if (name.empty()) name = fmt::format("{:.100}_{:.8}", wanted.app, random_token());
    return {wanted.figures.batch, name, true};
  }
  const std::string description = "allot submit " + maker.fingerprint();
  const auto found = name.empty() ? db::find_unannounced_batch(connection, description)
                                  : db::find_batch(connection, name);
  const Credentials labels{lower(wanted.job_class), UserId{wanted.submitter}};
  if (found && labels != Credentials{} && labels != db::labels_of_batch(connection, found->id))
    throw std::runtime_error(fmt::format("batch {} has another class or user", found->name));
  if (found) return *found;
  if (name.empty()) {
    // An interrupted attempt took the same name, so the inputs that it published are used.
    const std::vector<db::Batch> newest = db::newest_batches(connection, 1);
    name = fmt::format("{:.100}_batch{}", wanted.app, newest.empty() ? 1 : newest[0].id + 1);
  }
  db::Batch batch = db::insert_batch(connection, name, app, description, current_time());
  db::label_batch(connection, batch.id, labels.job_class, labels.submitter);
  return batch;
}

bool is_same_job(const life::Work& a, const life::Work& b) {
  return a.batch == b.batch && a.app == b.app && a.xml == b.xml &&
         a.output_template == b.output_template;
}

// Returns how many it dropped.
std::size_t drop_present(db::Connection& connection, std::vector<MadeJob>& jobs, bool may_repeat) {
  std::vector<std::string> names;
  names.reserve(jobs.size());
  for (const MadeJob& job : jobs) names.push_back(job.rows.work.name);
  std::map<std::string, life::Work> present;
  for (const life::Work& work : db::read_works(connection, db::jobs_named(connection, names))) {
    present[lower(work.name)] = work;
  }
  return std::erase_if(jobs, [&](const MadeJob& job) {
    const auto other = present.find(lower(job.rows.work.name));
    if (other == present.end()) return false;
    if (may_repeat && is_same_job(other->second, job.rows.work)) return true;
    throw std::runtime_error(
        fmt::format("the name {} is taken by another job; no job was added", job.rows.work.name));
  });
}

// A slip would keep the jobs out of their reservations, and nothing would say why.
void check_labels(db::Connection& connection, const config::Project& project,
                  const Submission& wanted) {
  const std::string name = lower(wanted.job_class);
  const auto& file = project.reservations;
  if (!name.empty() && name != lower(wanted.app) &&
      !(file && (file->cluster.classes.contains(name) || file->apps.contains(name)))) {
    throw std::runtime_error(
        fmt::format("{} has no class {}", config::reservations_file, wanted.job_class));
  }
  if (wanted.submitter != 0 &&
      db::find_users(connection, {}, std::array{UserId{wanted.submitter}}).empty()) {
    throw std::runtime_error(fmt::format("there is no user {}", wanted.submitter));
  }
}

}  // namespace

Submitted submit(db::Connection& connection, const config::Project& project,
                 const Submission& wanted, const ProgressReporter& progress) {
  if (!wanted.name.empty()) require_plain_name(wanted.name, "the name of a job");
  const bool batch_is_named = !wanted.batch.value_or("").empty();
  if (batch_is_named) require_plain_name(wanted.batch.value_or(""), "the name of a batch");
  const App app = find_app(connection, wanted.app);
  check_labels(connection, project, wanted);
  JobMaker maker(project, wanted, app, current_time());

  // This also waits while the server undoes a submission that was interrupted.
  const db::NamedLock turn(connection, "submit", Seconds{1800});
  if (!turn) throw std::runtime_error("another `allot submit` is still running");
  Published published;
  db::Transaction transaction(connection);
  const db::Batch batch = batch_for(connection, wanted, app.id, maker);

  // One lot is signed while the database takes the one before.
  const std::size_t lot = wanted.each.empty() ? 1000 : 50;
  const auto start_making = [&](std::size_t first) {
    return std::async(std::launch::async, [&, first] {
      std::vector<MadeJob> jobs;
      for (std::size_t i = first; i < std::min(first + lot, maker.count()); ++i) {
        jobs.push_back(maker.make(i, wanted.name.empty() ? batch.name : wanted.name, batch.id));
      }
      return jobs;
    });
  };
  Submitted result{.batch = batch.name, .has_outputs = maker.has_outputs()};
  auto next = start_making(0);
  for (std::size_t first = 0; first < maker.count(); first += lot) {
    std::vector<MadeJob> jobs = next.get();
    next = start_making(first + lot);
    result.present += drop_present(connection, jobs, batch_is_named || !batch.announced);
    std::vector<db::NewJob> rows;
    for (MadeJob& job : jobs) {
      for (const Publication& file : job.files) published.add(file);
      rows.push_back(std::move(job.rows));
    }
    db::insert_jobs(connection, rows, current_time());
    result.added += rows.size();
    if (progress) progress(result.added + result.present, maker.count());
  }
  if (wanted.batch) db::count_into_batch(connection, batch.id, result.added);
  published.keep();  // Even a commit that seems to fail may have been made.
  transaction.commit();
  if (wanted.batch) db::announce_batch(connection, batch.id);
  return result;
}

}  // namespace allot::project
