#pragma once

#include "db/core/connection.h"
#include "model/reservations/dedicated_hosts.h"
#include "web/pages/page_frame.h"

namespace allot::web {

// The status page's card of reservations: a row for each, and a bar for each occurrence.
[[nodiscard]] Json reservation_timeline(db::Connection& connection,
                                        const DedicatedHosts& dedicated_hosts, TimePoint now);

}  // namespace allot::web
