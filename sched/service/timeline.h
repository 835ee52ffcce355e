#pragma once

#include "db/connection.h"
#include "model/cluster.h"
#include "service/html.h"

namespace allot::service {

// The status page's card of reservations: a row for each, and a bar for each occurrence.
[[nodiscard]] Html reservation_timeline(db::Connection& connection, const Cluster& cluster,
                                        TimePoint now);

}  // namespace allot::service
