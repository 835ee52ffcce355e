// Holding submitters to their disk quotas.
#pragma once

#include <string>
#include <vector>

#include "db/batches/submitters.h"
#include "project/jobs/submit_error.h"

namespace allot::project {

// What its batches leave of its quota, in bytes. It is negative once answers have outgrown that.
[[nodiscard]] double room_left(db::Connection& connection, const db::Submitter& submitter);

// With the cure.
[[nodiscard]] SubmitError quota_exceeded(double room);

[[nodiscard]] SubmitError files_exceed_quota(double quota);

// Answers cannot be turned away, so this is what bounds them. Returns the batches that it has
// paused.
std::vector<int> pause_batches_past_quota(db::Connection& connection);

}  // namespace allot::project
