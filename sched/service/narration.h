#pragma once

#include "service/call.h"
#include "service/log.h"

namespace allot::service {

// Tells what was decided for a call and why, in as much detail as the project's options ask for.
// docs/logs.md explains the lines.
void narrate(const Call& call, LogBlock& log);

}  // namespace allot::service
