// A batch's jobs as their submitter wants to see them, with every attempt. It takes no locks.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/jobs/workunit.h"

namespace allot::db {

// A result that has been sent.
struct Attempt {
  std::string name;
  HostId host{};
  int version = 0;
  TimePoint sent;
  TimePoint deadline;
  TimePoint received;
  ServerState state{};
  Outcome outcome{};
  Validation validation{};
  int exit_status = 0;
  Seconds elapsed{};
  std::string report;      // Its <stderr_out>. In a list: both ends of it, and only after an error.
  std::string outputs;     // The result's text, if the client has found fault with an output.
  bool earlier = false;    // From before the job was retried.
  bool suspended = false;  // For a preemptor.
};

struct JobRecord {
  WorkunitId id{};
  std::int64_t position = 0;  // Its place in the order of submission.
  std::string name;
  std::string input;  // The name of the file or folder that it was made from,
  std::string row;    // or its row of a table, as a JSON object.
  JobStatus status{};
  unsigned error_mask = 0;
  bool has_canonical_result = false;
  bool needs_validation = false;
  std::string postponed;  // Why, if it is.
  HostId host{};          // These four are of its canonical result.
  int version = 0;
  Seconds run_time{};
  Extent answer;
  int target_nresults = 0;
  int unsent = 0;
  std::vector<Attempt> attempts;  // The oldest first.

  // A job that Allot has purged has no id and no attempts. If it failed, `host`, `version` and
  // `run_time` are those of its last attempt.
  struct Remains {
    std::string reason;                // Why it has no answer.
    int attempts = 0;                  // How many it had.
    std::uint32_t essence = 0;         // A digest of what decided its answer,
    bool needs_wrapper = false;        // in this form.
    HostId quoted{};                   // Whose words the reason may hold.
    std::vector<std::string> outputs;  // The paths in its answer, by their numbers.
  };
  std::optional<Remains> purged;

  [[nodiscard]] bool is_running() const;
  [[nodiscard]] bool is_suspended() const;  // As all its tasks in progress are.

  // It has more tasks under way than it needs.
  [[nodiscard]] bool has_backup() const;
};

inline constexpr std::size_t records_per_page = 500;

// A place in a batch's list of jobs. Those that other programs have added follow our own.
struct JobCursor {
  bool among_foreign = false;
  std::int64_t position = 0;
};

// The next few hundred in the order of submission, past which it moves the cursor. None at the end.
[[nodiscard]] std::vector<JobRecord> next_jobs(Connection& connection, int batch,
                                               std::optional<JobStatus> only, JobCursor& cursor);

// All of those pages.
void each_job(Connection& connection, int batch, std::optional<JobStatus> only,
              const std::function<bool(std::span<const JobRecord>)>& visit_and_go_on);

// The first few hundred of them, without going through the others.
[[nodiscard]] std::vector<JobRecord> some_jobs(Connection& connection, int batch, JobStatus status);

// Of those that have a workunit, in no order.
[[nodiscard]] std::vector<JobRecord> job_records(Connection& connection,
                                                 std::span<const WorkunitId> ids);

// With its attempts' whole reports. The name may also be that of one of its results. Neither finds
// a purged job.
[[nodiscard]] std::optional<JobRecord> job_record(Connection& connection, const std::string& name);

[[nodiscard]] std::optional<JobRecord> job_record(Connection& connection, WorkunitId id);

[[nodiscard]] Attempt attempt_with_id(Connection& connection, ResultId id);

}  // namespace allot::db
