#include "project/batches/retry.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/xml.h"
#include "db/batches/archive.h"
#include "db/batches/pauses.h"
#include "db/batches/removal.h"
#include "db/core/bulk.h"
#include "db/stock/life_cycle.h"
#include "db/stock/sendable_row.h"
#include "policy/lifecycle/transition.h"
#include "project/batches/finishing.h"
#include "project/files/disk.h"
#include "project/files/storage.h"
#include "project/jobs/runtime.h"
#include "project/results/outputs.h"
#include "project/results/templates.h"
#include "wrapping/instructions.h"

namespace allot::project {
namespace {

bool is_under_way(const Workunit& workunit) {
  return std::ranges::any_of(workunit.results, [](const Result& result) {
    return result.state == ServerState::in_progress || result.succeeded();
  });
}

class Retry {
 public:
  Retry(db::Connection& connection, const config::Project& project, const NewLimits& limits)
      : connection_(connection), project_(project), limits_(limits), writer_(project) {}

  void renew(std::span<const WorkunitId> ids) {
    if (project_.options.life_cycle && !has_room(project_, project_.directory, 0, Writer::adding))
      throw NoRoom(project_, "more jobs");
    db::Transaction transaction(connection_);
    std::vector<std::string> names;
    for (const Workunit& workunit : db::lock_workunits(connection_, ids)) {
      batches_.insert(workunit.batch);
      if (is_to_renew(workunit)) names.push_back(workunit.name);
    }
    std::map<std::string, db::NewJob> stored = db::submitted_jobs(connection_, names);
    std::vector<db::NewJob> jobs;
    for (const std::string& name : names) {
      db::NewJob& job = jobs.emplace_back(std::move(stored.at(lower(name))));
      ++(job.workunit.error_mask != 0 ? done_.retried : done_.changed);
      grown_.insert(job.workunit.batch);
      for (const Result& result : job.workunit.results) delete_uploads(project_, result);
      start_afresh(job);
    }
    db::replace_jobs(connection_, jobs, current_time());
    for (const int batch : std::exchange(grown_, {})) db::announce_batch(connection_, batch, true);
    transaction.commit();
  }

  Retried finish(const std::vector<db::Batch>& named) && {
    for (const db::Batch& batch : named) {
      batches_.insert(batch.id);
      for (const JobStatus status : {JobStatus::failed, JobStatus::cancelled}) {
        if (db::archived_jobs_in(connection_, batch.id, status) > 0)
          refuse_purged(batch.id, status);
      }
    }
    const QueueRules rules = db::queue_rules(connection_, project_.options.scheduling);
    for (const int batch : batches_) {
      if (db::resume_batch(connection_, batch))
        done_.resumed.push_back(db::batch_name(connection_, batch));
      while (db::align_results(connection_, batch, rules)) {
      }
      renew_outlook(connection_, project_, batch, current_time());
    }
    return std::move(done_);
  }

 private:
  void refuse_purged(int batch, JobStatus status) {
    db::each_job(connection_, batch, status, [&](std::span<const db::JobRecord> jobs) {
      for (const db::JobRecord& job : jobs) {
        if (job.purged)
          done_.refused.push_back(job.name +
                                  ": it has been purged, so submit it to the batch again");
      }
      return true;
    });
  }

  bool is_to_renew(const Workunit& workunit) {
    if (workunit.has_canonical_result()) return false;
    if (workunit.error_mask == 0 && limits_ == NewLimits{}) return false;
    if (workunit.error_mask == 0 && is_under_way(workunit)) {
      ++done_.under_way;
      return false;
    }
    const std::string obstacle = obstacle_to(workunit);
    if (!obstacle.empty()) done_.refused.push_back(workunit.name + ": " + obstacle);
    return obstacle.empty();
  }

  [[nodiscard]] std::string obstacle_to(const Workunit& workunit) const {
    if (workunit.targeted) return "it is assigned to a host, user or team";
    if (!fs::exists(project_.directory / workunit.output_template))
      return "its template " + workunit.output_template + " is gone";
    for (const InputFile& file : inputs_of(project_, workunit.xml)) {
      if (file.is_served_here && !fs::exists(input_path(project_, file.name)))
        return "its input " + file.name + " has been deleted, so submit it to a new batch";
    }
    return "";
  }

  const OutputTemplate& outputs_for(const Workunit& workunit) {
    const auto [entry, is_new] = templates_.try_emplace(
        workunit.output_template, project_.directory / workunit.output_template);
    if (is_new && limits_.output_limit) {
      entry->second.set_limits({*limits_.output_limit});
      entry->second.store(project_);
    }
    return entry->second;
  }

  void instruct_anew(Workunit& workunit) const {
    const std::string line = xml::Document(workunit.xml).top()["workunit"]["command_line"].text();
    auto instructions = wrapping::decode(line);
    workunit.rules.needs_wrapper = instructions.has_value();
    if (!instructions) return;
    instructions->cpus = workunit.rules.cpus;
    if (limits_.output_limit)
      std::ranges::fill(instructions->limits, static_cast<std::uintmax_t>(*limits_.output_limit));
    workunit.xml = replace_all(workunit.xml, line, wrapping::encode(*instructions));
  }

  void start_afresh(db::NewJob& job) {
    Workunit& workunit = job.workunit;
    const auto [figures, is_new] = figures_.try_emplace(workunit.app, limits_.figures);
    if (is_new) convert_runtime(connection_, workunit.app, figures->second, Remember::yes);
    change_limits(job, figures->second);
    job.figures.pinned_number = 0;
    instruct_anew(workunit);
    const OutputTemplate& outputs = outputs_for(workunit);
    if (limits_.output_limit) workunit.output_template = outputs.stored_name();
    const TimePoint now = current_time();
    workunit.transition_time =
        project_.options.life_cycle ? policy::idle_until(workunit, now) : now;

    // The new results get new names, so that no host can report an old task as one of them.
    const auto old_results = std::ssize(workunit.results);
    policy::add_results(workunit, workunit.target_nresults, workunit.priority);
    workunit.results.erase(workunit.results.begin(), workunit.results.begin() + old_results);
    for (Result& result : workunit.results) result.xml = writer_.write(outputs, result.name);
  }

  db::Connection& connection_;
  const config::Project& project_;
  const NewLimits& limits_;
  ResultWriter writer_;
  std::map<std::string, OutputTemplate> templates_;  // By the jobs' old ones.
  std::map<AppId, Figures> figures_;
  std::set<int> batches_;
  std::set<int> grown_;
  Retried done_;
};

}  // namespace

Retried retry(db::Connection& connection, const config::Project& project,
              const std::vector<db::Batch>& batches, const std::vector<WorkunitId>& jobs,
              const NewLimits& limits) {
  const Descriptor files_stay = share_folder(project.directory);
  std::set<WorkunitId> ids(jobs.begin(), jobs.end());
  for (const db::Batch& batch : batches) {
    for (const WorkunitId id : db::jobs_without_answer(connection, batch.id, limits != NewLimits{}))
      ids.insert(id);
  }
  Retry retry(connection, project, limits);
  db::in_batches(std::vector(ids.begin(), ids.end()), [&](auto some) { retry.renew(some); });
  return std::move(retry).finish(batches);
}

}  // namespace allot::project
