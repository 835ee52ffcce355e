// Adding jobs to a project.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "db/core/lease.h"
#include "model/catalog.h"
#include "project/jobs/batch_spec.h"
#include "project/jobs/submit_error.h"

namespace allot::project {

struct Submitted {
  std::string batch;  // Empty if the jobs are in none.
  std::size_t added = 0;
  std::size_t present = 0;   // In the batch already.
  std::size_t to_retry = 0;  // Those of them that have failed or were cancelled.
  bool has_outputs = false;
  std::vector<std::string> warnings;
};

using ProgressReporter = std::function<void(std::size_t done, std::size_t total)>;

// What submit() does first: it refuses what is wrong whatever the jobs are, and takes over what a
// batch that exists has settled. The names in `spec` are then the stored ones.
void check_and_complete(db::Connection& connection, const config::Project& project,
                        BatchSpec& spec);

// With only those of its versions that may run the jobs.
[[nodiscard]] App app_to_run(db::Connection& connection, const BatchSpec& spec);

// The name of the lease that a submission to the batch holds.
[[nodiscard]] std::string lease_of_batch(const std::string& batch);

// A submitter's submissions take turns, since each would otherwise count on the same room. It
// throws SubmitError if the turn is long in coming. A session that has it may take it again.
class SubmittersTurn {
 public:
  SubmittersTurn(db::Connection& connection, const Requester& requester);

 private:
  std::optional<db::Lease> lease_;
};

// Creates all the jobs, ready to send, or none and none of their files. A refusal is a SubmitError.
// If the caller dies before this returns, the same submission can be made again and nothing is
// doubled. Only submissions to the same batch, or of the same submitter, wait for each other.
Submitted submit(db::Connection& connection, const config::Project& project, BatchSpec spec,
                 const ProgressReporter& progress = {});

}  // namespace allot::project
