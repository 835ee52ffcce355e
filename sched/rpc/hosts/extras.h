#pragma once

#include "context/request_context.h"

namespace allot::rpc {

// Adds to a served call's reply what the project's files hold for it: switches, links, project
// files and mirrors. Saves the host's availability log, or asks for it. Needs no database.
void add_extras(RequestContext& call);

}  // namespace allot::rpc
