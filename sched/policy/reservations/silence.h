// Telling a dedicated host that has gone from one that could not get through.
#pragma once

#include "model/reservations/node.h"

namespace allot::policy {

// How well the project has been hearing its hosts.
struct Hearing {
  TimePoint last;        // When some host last got through.
  TimePoint deaf_until;  // The end of the latest time in which none did.
};

[[nodiscard]] Hearing after_hearing(Hearing before, TimePoint latest_contact,
                                    const DedicatedHosts& dedicated_hosts);

// It has been silent for too long, while others got through. So its tasks should go elsewhere.
[[nodiscard]] bool has_gone(const Node& node, const Hearing& hearing,
                            const DedicatedHosts& dedicated_hosts);

}  // namespace allot::policy
