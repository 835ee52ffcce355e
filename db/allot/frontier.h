// Passing over the jobs at which a host has had its turn, without reading them each time.
#pragma once

#include "db/core/connection.h"
#include "model/jobs/sendable_result.h"

namespace allot::db {

// Whether the taker may have a result of the workunit `w`.
[[nodiscard]] Sql is_open_to(const Taker& taker);

// A condition on the entry `q` of allot_queue, which leaves out the start of the bucket if a long
// run of its jobs are closed to the taker for good. Where that run ends is stored for an hour. A
// job that is filed inside it meanwhile is still found if it is among the bucket's first few
// hundred.
[[nodiscard]] Sql beyond_frontier(Connection& connection, Bucket bucket, const Taker& taker);

void sweep_frontiers(Connection& connection);

}  // namespace allot::db
