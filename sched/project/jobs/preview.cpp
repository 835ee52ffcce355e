#include "project/jobs/preview.h"

#include "base/clock.h"
#include "base/text.h"
#include "db/batches/archive.h"
#include "project/apps/apps.h"
#include "project/jobs/job_maker.h"
#include "project/jobs/runtime.h"

namespace allot::project {

Preview preview(db::Connection& connection, const config::Project& project, BatchSpec spec,
                std::size_t most) {
  check_and_complete(connection, project, spec);
  const App app = app_to_run(connection, spec);
  convert_runtime(connection, app.id, spec.figures, Remember::no);
  JobMaker maker(project, spec, app.id, abilities_of(app), current_time());
  maker.read_shared_inputs(nullptr);
  std::string stem = spec.job_name.empty() ? spec.batch.value_or("") : spec.job_name;
  if (stem.empty()) stem = spec.requester.stored_name(spec.app + "_batchN");

  const auto batch =
      db::find_batch(connection, spec.batch.value_or("").empty() ? stem : spec.batch.value_or(""));
  std::set<std::string> names;
  for (std::size_t index = 0; index < std::min(most, spec.jobs.size); ++index)
    names.insert(lower(spec.jobs.at(index).name_with(stem)));
  auto purged = batch ? db::archived_jobs_named(connection, batch->id, names)
                      : std::map<std::string, db::JobRecord>{};
  Preview shown{.outputs = maker.outputs().names(), .warnings = maker.warnings()};
  for (std::size_t index = 0; index < std::min(most, spec.jobs.size); ++index) {
    const JobSpec job = spec.jobs.at(index);
    const std::string name = job.name_with(stem);
    MadeJob made = maker.make(job, maker.read_own_inputs(job, nullptr), name, 0);
    if (index == 0) shown.first = std::move(made.rows);
    Preview::Job& listed = shown.jobs.emplace_back(Preview::Job{name, job.arguments});
    listed.present = purged[lower(name)].status == JobStatus::done ||
                     !db::jobs_named(connection, {&name, 1}).empty();
    for (const InputSpec& input : spec.shared_inputs) listed.inputs.push_back(input.name);
    for (const InputSpec& input : job.inputs)
      listed.inputs.push_back(input.name == job.input ? job.input
                                                      : job.input + " as " + input.name);
  }
  return shown;
}

}  // namespace allot::project
