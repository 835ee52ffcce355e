#pragma once

#include "db/connection.h"

namespace allot::service {

// Runs the periodic duties that are due. Each is a bounded step, and runs once in its period for
// the whole project, however many servers call this.
void run_duties(db::Connection& connection, TimePoint now);

}  // namespace allot::service
