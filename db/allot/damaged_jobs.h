// Jobs whose stored text is no XML.
#pragma once

#include <string>

#include "db/core/connection.h"
#include "model/jobs/sendable_result.h"

namespace allot::db {

// Ends the result as one that could not be sent, for which either transitioner fails its job.
void set_aside(Connection& connection, const SendableResult& job, std::string_view fault,
               TimePoint now);

struct DamagedJobs {
  static constexpr Seconds memory = 7 * one_day;

  std::int64_t jobs = 0;
  std::string example;
  std::string fault;
};

// Of those that were set aside since then, and have not been retried or deleted.
[[nodiscard]] DamagedJobs damaged_jobs(Connection& connection, TimePoint since);

void forget_damaged_jobs(Connection& connection, TimePoint before);

}  // namespace allot::db
