// A job with its results, as the life cycle knows it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/jobs/holder.h"
#include "model/jobs/result.h"

namespace allot {

inline constexpr TimePoint never{std::chrono::seconds{2'147'483'647}};

// How much an answer's folder holds.
struct Extent {
  std::int64_t files = -1;  // -1 is not known.
  std::int64_t bytes = 0;

  friend bool operator==(const Extent&, const Extent&) = default;
};

// A `workunit` row with its results, the oldest first.
struct Workunit {
  WorkunitId id{};
  AppId app{};
  std::string name;
  std::string xml;
  std::string output_template;
  int batch = 0;
  int priority = 0;
  int size_class = -1;
  Fpops estimate;
  Fpops bound;
  Seconds delay_bound{};
  bool targeted = false;  // The scheduler makes its results.
  JobRules rules;
  int quorum = 1;
  int max_errors = 0;
  int max_successes = 0;
  int max_total_results = 0;

  int target_nresults = 1;  // Copies that are to be unsent, running or successful.
  unsigned error_mask = 0;
  bool needs_validation = false;
  ResultId canonical{};
  double credit = 0;  // Before there is a canonical result: what the submitter fixed, if anything.
  Stage assimilation{};
  Stage deletion{};
  int redundancy_class = 0;
  VersionId homogeneous_version{};
  TimePoint transition_time;
  std::vector<Result> results;
  Extent kept;  // Known only to the step that keeps the answer.

  friend bool operator==(const Workunit&, const Workunit&) = default;

  [[nodiscard]] bool has_canonical_result() const { return canonical != ResultId{}; }

  // Null if there is none.
  [[nodiscard]] const Result* canonical_result() const {
    for (const Result& result : results) {
      if (has_canonical_result() && result.id == canonical) return &result;
    }
    return nullptr;
  }
};

}  // namespace allot
