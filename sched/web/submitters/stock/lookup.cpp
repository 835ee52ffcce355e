#include "web/submitters/stock/lookup.h"

#include "base/text.h"
#include "db/stock/life_cycle.h"
#include "project/files/downloads.h"
#include "project/results/answers.h"
#include "project/results/outputs.h"

namespace allot::web::stock {
namespace {

project::SubmitError none_such(const std::string& what) {
  return {project::SubmitError::Kind::not_found, "you have no " + what};
}

std::optional<FoundJob> job_if_reached(Visit& visit, WorkunitId id) {
  std::optional<db::Batch> batch = db::batch_holding(visit.connection(), id);
  if (!batch || !visit.requester().reaches(*batch)) return std::nullopt;
  std::optional<db::JobRecord> record = db::job_record(visit.connection(), id);
  if (!record) return std::nullopt;
  return FoundJob{std::move(*batch), std::move(*record)};
}

}  // namespace

std::string own_batch_name(std::string_view given) { return project::plain_name(given); }

db::Batch batch_numbered(Visit& visit, int id) {
  std::optional<db::Batch> batch = db::batch_with_id(visit.connection(), id);
  if (!batch || !visit.requester().reaches(*batch)) throw none_such(fmt::format("batch {}", id));
  return std::move(*batch);
}

db::Batch batch_called(Visit& visit, const std::string& name) {
  return project::batch_named(visit.connection(), visit.requester(), own_batch_name(name));
}

FoundJob job_numbered(Visit& visit, WorkunitId id) {
  if (auto job = job_if_reached(visit, id)) return std::move(*job);
  throw none_such(fmt::format("job {}", number(id)));
}

// Unlike project::job_named(), this never takes the name for a task's.
FoundJob job_called(Visit& visit, const std::string& name) {
  constexpr std::size_t longest_name = 255;
  if (is_ascii(name) && name.size() <= longest_name) {
    const std::string stored = visit.requester().stored_name(name);
    for (const WorkunitId id : db::jobs_named(visit.connection(), {&stored, 1})) {
      if (auto job = job_if_reached(visit, id)) return std::move(*job);
    }
    if (auto job = project::purged_job_of(visit.connection(), visit.requester(), name))
      return std::move(*job);
  }
  throw none_such("job named " + name);
}

std::vector<fs::path> outputs_of_job(Visit& visit, const FoundJob& job) {
  std::vector<std::string> names;
  if (job.record.purged) {
    names = job.record.purged->outputs;
  } else {
    for (const Workunit& workunit : db::read_workunits(visit.connection(), {&job.record.id, 1})) {
      if (const Result* answer = workunit.canonical_result())
        names = project::answer_names(visit.project(), *answer);
    }
  }
  const fs::path folder = project::answer_folder(visit.project(), job.batch.name, job.record.name);
  std::vector<fs::path> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(folder / name);
  return paths;
}

}  // namespace allot::web::stock
