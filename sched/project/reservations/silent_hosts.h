#pragma once

#include <map>

#include "db/core/connection.h"
#include "model/reservations/dedicated_hosts.h"

namespace allot::project {

// Takes their tasks from the dedicated hosts that have gone, and returns how many those were. It
// must be called every few seconds, outside a transaction.
std::map<HostId, std::size_t> relieve_silent_hosts(db::Connection& connection,
                                                   const DedicatedHosts& dedicated_hosts,
                                                   TimePoint now);

}  // namespace allot::project
