// What the stock feeder does to the unsent results that it comes across.
#pragma once

#include "db/allot/indexing.h"
#include "db/core/connection.h"

namespace allot::db {

// Ends those whose job has failed or was cancelled.
void retire_unneeded_results(Connection& connection, Stretch stretch);

// Frees of its redundancy class, and gives one more copy to, each job that has not changed since
// `before` and has a copy that has waited since then.
void release_stale_classes(Connection& connection, Stretch stretch, TimePoint before,
                           TimePoint now);

}  // namespace allot::db
