// Whether a job that is submitted again is the one that its batch has.
#pragma once

#include <optional>
#include <string>

#include "project/jobs/job_maker.h"

namespace allot::project {

[[nodiscard]] SubmitError name_is_taken(const std::string& name);

class Resubmission {
 public:
  Resubmission(const config::Project& project, const BatchSpec& spec, const App& app)
      : project_(project), spec_(spec), app_(app) {}

  // Throws a conflict that names what differs. A figure that the submission leaves to its default
  // may differ: the stored job keeps its own.
  void require_same(const JobSpec& job, const db::NewJob& made, const db::NewJob& stored);

 private:
  [[nodiscard]] Workunit in_form_of(const JobSpec& job, const Workunit& stored);

  const config::Project& project_;
  const BatchSpec& spec_;
  const App& app_;
  std::optional<JobMaker> other_form_;  // For jobs from before the app's versions changed.
};

}  // namespace allot::project
