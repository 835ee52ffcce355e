#include "project/batches/deletion.h"

#include <chrono>
#include <set>
#include <thread>

#include "base/clock.h"
#include "base/text.h"
#include "db/allot/backlog.h"
#include "db/allot/uploads.h"
#include "db/batches/archive.h"
#include "db/batches/removal.h"
#include "db/core/bulk.h"
#include "db/core/lease.h"
#include "db/stock/life_cycle.h"
#include "project/files/disk.h"
#include "project/files/storage.h"
#include "project/jobs/submission.h"
#include "project/results/answers.h"
#include "project/results/outputs.h"
#include "project/results/templates.h"
#include "project/submitters/physical_files.h"

namespace allot::project {
namespace {

class Deletion {
 public:
  Deletion(db::Connection& connection, const config::Project& project, const db::Batch& batch)
      : connection_(connection), project_(project), batch_(batch) {}

  // `alone` is the lock on the project's folder, which is let go as soon as may be.
  Deleted run(Descriptor alone) && {
    db::cancel_batch(connection_, batch_.id, current_time());
    for (std::vector<WorkunitId> ids; !(ids = db::jobs_of_batch(connection_, batch_.id)).empty();) {
      if (!alone) alone = lock_folder(project_.directory);
      remove_inputs(ids);
      alone = Descriptor();
      db::in_batches(ids, [&](auto some) { remove_jobs(some); });
    }
    alone = Descriptor();
    remove_purged_jobs();
    if (!batch_.name.empty() && !db::has_namesake(connection_, batch_)) remove_folders();
    if (batch_.owner != UserId{}) release_physical_files(project_, batch_.owner, batch_.id);
    return deleted_;
  }

 private:
  // A file that has another name frees nothing.
  void remove(const fs::path& path) {
    const auto count = [&](const fs::path& file) {
      if (!fs::is_regular_file(fs::symlink_status(file))) return;
      ++deleted_.files;
      if (fs::hard_link_count(file) == 1) deleted_.bytes += fs::file_size(file);
      fs::remove(file);
    };
    if (fs::is_directory(fs::symlink_status(path))) {
      const std::vector<fs::path> below(fs::recursive_directory_iterator(path), {});
      for (const fs::path& file : below) count(file);
    } else {
      count(path);
    }
    fs::remove_all(path);
  }

  // No submission may take one of them for its own between our look and our removal.
  void remove_inputs(const std::vector<WorkunitId>& ids) {
    std::set<std::string> inputs;
    std::set<std::string> templates;
    db::in_batches(ids, [&](auto some) {
      for (const Workunit& workunit : db::read_workunits(connection_, some)) {
        if (workunit.output_template.starts_with(stored_template_prefix))
          templates.insert(workunit.output_template);
        for (const InputFile& file : inputs_of(project_, workunit.xml)) {
          if (file.belongs_to_jobs && fs::exists(input_path(project_, file.name)))
            inputs.insert(file.name);
        }
      }
    });
    db::each_other_job(connection_, batch_.id, [&](const auto& xml, const auto& outputs) {
      templates.erase(outputs);
      if (inputs.empty()) return;
      for (const InputFile& file : inputs_of(project_, xml)) inputs.erase(file.name);
    });
    for (const std::string& name : inputs) {
      for (const char* ending : input_endings) remove(input_path(project_, name) += ending);
    }
    for (const std::string& name : templates) remove(project_.directory / name);
  }

  void remove_jobs(std::span<const WorkunitId> ids) {
    for (const Workunit& workunit : db::read_workunits(connection_, ids)) {
      apps_.insert(workunit.app);
      for (const Result& result : workunit.results) {
        if (result.sent == TimePoint{}) continue;
        for (const Output& output : outputs_of(project_, result)) remove(output.path);
        delete_uploads(project_, result);
      }
      remove(answer_folder(project_, batch_.name, workunit.name));
      ++deleted_.jobs;
    }
    db::remove_jobs(connection_, ids);
  }

  // Their folder may be another batch's too, and a later job may have taken a name.
  void remove_purged_jobs() {
    db::each_archived_job(connection_, batch_.id, [&](const db::JobRecord& job) {
      ++deleted_.jobs;
      const fs::path folder = answer_folder(project_, batch_.name, job.name);
      if (job.status == JobStatus::done && !fs::exists(folder_set_aside(folder, 1))) remove(folder);
    });
  }

  // A lane that had one of the jobs in hand may still be writing its answer.
  void remove_folders() {
    constexpr Seconds longest_step{5};
    for (const AppId app : apps_) {
      for (int slot = 0; slot < db::Share::slots; ++slot) {
        if (!db::Lease(connection_, db::lease_of_slot(app, slot), longest_step)) break;
      }
    }
    if (results_folder(project_, batch_.name) == results_folder(project_, "")) return;
    remove(results_folder(project_, batch_.name));
    const fs::path failed = failed_uploads_folder(project_, batch_.name, "job").parent_path();
    remove(failed);
    db::forget_failed_uploads_in(connection_, failed.filename());
  }

  db::Connection& connection_;
  const config::Project& project_;
  const db::Batch& batch_;
  std::set<AppId> apps_;
  Deleted deleted_;
};

// It waits with no lock in hand. A submission takes them in another order, and the life cycle
// deletes no file while we have its lease.
Deleted empty_batch(db::Connection& connection, const config::Project& project,
                    const db::Batch& batch, const Requester& requester,
                    const std::function<void()>& last_step) {
  using enum SubmitError::Kind;
  const Seconds patience{requester.submitter ? 20 : 1800};  // A submitter holds one of few seats.
  const auto start = std::chrono::steady_clock::now();
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{200})) {
    const db::Lease lease(connection, lease_of_batch(batch.name), Seconds{5});
    if (!lease)
      throw SubmitError(busy, "a submission to this batch, or its deletion, is still running");
    const db::Lease no_backup(connection, db::deletions_lane, Seconds{2});
    if (Descriptor alone = no_backup ? try_to_lock_folder(project.directory) : Descriptor()) {
      const Deleted deleted = Deletion(connection, project, batch).run(std::move(alone));
      last_step();
      return deleted;
    }
    if (std::chrono::steady_clock::now() - start > patience)
      throw SubmitError(busy, "a submission, a backup or another deletion is still running");
  }
}

}  // namespace

Deleted delete_batch(db::Connection& connection, const config::Project& project,
                     const db::Batch& batch, const Requester& requester) {
  return empty_batch(connection, project, batch, requester,
                     [&] { db::remove_batch(connection, batch.id); });
}

Deleted retire_batch(db::Connection& connection, const config::Project& project,
                     const db::Batch& batch, const Requester& requester) {
  return empty_batch(connection, project, batch, requester,
                     [&] { db::retire_batch(connection, batch); });
}

}  // namespace allot::project
