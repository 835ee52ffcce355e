// Credit and the validator's statistics.
#pragma once

#include <set>

#include "db/core/bulk.h"
#include "db/core/connection.h"
#include "model/jobs/credit_rows.h"
#include "model/jobs/workunit.h"

namespace allot::db {

// Locks those records with their hosts and versions, and the hosts' users and teams. A host that
// has no such record gets an empty one. It soon throws for a row that stays locked, but under
// Locking::wait it waits for the hosts.
[[nodiscard]] CreditRows lock_credit_rows(Connection& connection,
                                          const std::set<CreditRows::HostVersionKey>& records,
                                          Locking locking);

// Writes what differs.
void store_credit_rows(Connection& connection, const CreditRows& before, const CreditRows& after);

}  // namespace allot::db
