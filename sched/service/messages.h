#pragma once

#include "service/call.h"

namespace allot::service {

// Completes the call's reply with what the volunteer is told, and when to come back.
void add_messages(Call& call);

// The reply for when nothing could be done. The client keeps its reports and all its state.
[[nodiscard]] Reply unavailable(const config::Project* project, std::string message);

}  // namespace allot::service
