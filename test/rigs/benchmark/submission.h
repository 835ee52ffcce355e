#pragma once

namespace allot::benchmark {

struct SubmissionCost {
  double start_seconds = 0;  // Of `allot init` and `allot up`.
  double seconds = 0;
  double peak_memory = 0;  // Of `allot submit`, in bytes.
  double jobs_stored = 0;
};

// Runs the admin's own commands on a throwaway project. Each job has one signed output.
[[nodiscard]] SubmissionCost submit_to_new_project(int jobs);

}  // namespace allot::benchmark
