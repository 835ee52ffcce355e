#pragma once

#include "policy/dispatch/planner.h"
#include "policy/dispatch/supply.h"

namespace allot::policy {

// Sends the targeted jobs while any part of the request is open, and every broadcast job. They
// pass the same checks as any other, on whichever resource can run them.
void send_assignments(Planner& planner, const Claims& claims);

}  // namespace allot::policy
