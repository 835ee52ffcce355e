// Whether a job that is submitted again is the one that its batch has.
#pragma once

#include <optional>
#include <string>

#include "db/batches/job_records.h"
#include "project/jobs/job_maker.h"

namespace allot::project {

[[nodiscard]] SubmitError name_is_taken(const std::string& name);

// Of what decides a job's answer. It is stored for purged jobs, so how it is made must not change.
[[nodiscard]] std::uint32_t digest_of_essence(const config::Project& project,
                                              const Workunit& workunit);

class Resubmission {
 public:
  Resubmission(const config::Project& project, const BatchSpec& spec, const App& app)
      : project_(project), spec_(spec), app_(app) {}

  // Throws a conflict that names what differs. A figure that the submission leaves to its default
  // may differ: the stored job keeps its own.
  void require_same(const JobSpec& job, const db::NewJob& made, const db::NewJob& stored);
  // The same for a purged job that is done. No figure is compared.
  void require_same(const JobSpec& job, const db::NewJob& made, const std::string& name,
                    const db::JobRecord::Remains& purged);

 private:
  [[nodiscard]] Workunit in_form_of(const JobSpec& job, const Workunit& stored);

  const config::Project& project_;
  const BatchSpec& spec_;
  const App& app_;
  std::optional<JobMaker> other_form_;  // For jobs from before the app's versions changed.
};

}  // namespace allot::project
