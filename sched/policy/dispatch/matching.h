// Which jobs a host may have, whatever their size, and which it should have first.
#pragma once

#include <compare>
#include <cstdint>

#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

[[nodiscard]] Verdict check_match(const App& app, const SendableResult& job,
                                  const Snapshot& snapshot);

// How full locality scheduling ranks a job, the least pressing first.
enum class Pull : std::uint8_t { none, suggested_file, ageing, held_file, overdue };

// How much the project wants this host to have a job. The members count in turn, and higher goes
// first.
struct Appeal {
  bool selected = true;  // By the volunteer.
  Pull pull = Pull::none;
  int pass = 0;
  std::int64_t score = 0;

  friend auto operator<=>(const Appeal&, const Appeal&) = default;
};

// The part of an appeal that all jobs of a bucket share. `task` is one of them, as it would be
// sent.
[[nodiscard]] Appeal appeal_of_bucket(const Task& task, const Candidate& candidate,
                                      const Snapshot& snapshot);

// Adds what is the job's own. `file` is the one for which it was picked, if any.
[[nodiscard]] Appeal appeal_of_job(Appeal of_bucket, const SendableResult& job, FileKey file,
                                   bool full_locality, const Snapshot& snapshot);

// Whether streams take turns, by the feeder's shares or by fair ones.
[[nodiscard]] bool is_shared(const Snapshot& snapshot);

// The weight of the job's stream among those that share the hosts. 0 gets nothing.
[[nodiscard]] double share_of(const SendableResult& job, const Snapshot& snapshot);

// What can be said without a version, which is all unless the job has a size class.
[[nodiscard]] Appeal appeal_of_bucket(const SendableResult& job, const App& app,
                                      const Snapshot& snapshot);

}  // namespace allot::policy
