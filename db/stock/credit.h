// Credit and the validator's statistics.
#pragma once

#include <set>

#include "db/core/connection.h"
#include "model/jobs/workunit.h"

namespace allot::db {

// Locks those records with their hosts and versions, and the hosts' users and teams. A host that
// has no such record gets an empty one.
[[nodiscard]] life::Ledger lock_ledger(Connection& connection,
                                       const std::set<life::Ledger::RecordKey>& records);

// Writes what differs.
void store_ledger(Connection& connection, const life::Ledger& before, const life::Ledger& after);

}  // namespace allot::db
