#pragma once

#include "policy/dispatch/planner.h"

namespace allot::policy {

// Sends again, or gives up, the tasks that the database has on the host and the host does not
// list. Every other held task is counted against the deadlines.
void resend(Planner& planner);

}  // namespace allot::policy
