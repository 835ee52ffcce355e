#include "project/batches/pausing.h"

#include <fmt/format.h>

#include "db/batches/pauses.h"
#include "policy/lifecycle/failures.h"
#include "project/batches/causes.h"

namespace allot::project {

std::optional<std::string> pause_if_broken(db::Connection& connection, int batch) {
  if (db::reason_for_pause(connection, batch)) return std::nullopt;
  const auto count_failed = [&] {
    return policy::failures_that_pause(
        db::first_outcomes(connection, batch, policy::jobs_that_show_a_batch));
  };
  const std::size_t failed = count_failed();
  if (failed == 0) return std::nullopt;
  std::string reason = fmt::format("{} of its first jobs have failed, and none is done", failed);
  db::each_job(connection, batch, JobStatus::failed, [&](std::span<const db::JobRecord> jobs) {
    reason += fmt::format(". In {}, {}", jobs.front().name, reason_of(jobs.front()));
    return false;
  });
  if (!db::pause_batch(connection, batch, reason)) return std::nullopt;
  // A retry may have come in between, and have found nothing to resume.
  if (count_failed() > 0) return reason;
  db::resume_batch(connection, batch);
  return std::nullopt;
}

}  // namespace allot::project
