#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <unordered_set>

#include "db/core/connection.h"
#include "db/stock/results.h"
#include "model/plan.h"
#include "policy/dispatch/supply.h"
#include "policy/snapshot.h"

namespace allot::rpc {

struct Applicant {
  const policy::Snapshot& snapshot;
  std::uint64_t seed = 0;
  Plan& plan;
  policy::Searched searched;
};

struct CachedJobs {
  std::span<const JobQueue> queues;
  const QueueRules& rules;
  ResultId newest{};  // That the queues know of.
};

// What the job cache should learn, once the transaction has committed.
struct Allocated {
  std::unordered_set<ResultId> sent;
  std::set<Bucket> contested;
  std::vector<WorkunitId> tied;          // Just now, to a redundancy class or a version.
  std::map<Bucket, std::size_t> demand;  // How many were sent of each bucket.
  std::size_t lost = 0;  // Jobs that were chosen, and that somebody else had taken or locked.
};

// Decides the applicants in turn, each seeing the plans before it, and locks what they take. Jobs
// that turn out to be gone or changed are decided again, a bounded number of times. On return
// every new task in every plan is locked, and was decided on its row as it now is.
Allocated allocate(db::Connection& connection, const CachedJobs& cached,
                   std::span<Applicant> applicants);

// The same for jobs that are taken to be free, whatever the database says.
Allocated allocate(std::span<const JobQueue> queues, std::span<const db::SentResult> copies,
                   std::span<Applicant> applicants);

}  // namespace allot::rpc
