#pragma once

#include "service/call.h"

namespace allot::service {

// Adds to a served call's reply what the project's files hold for it: switches, links, project
// files and mirrors. Saves the host's availability log, or asks for it. Needs no database.
void add_extras(Call& call);

}  // namespace allot::service
