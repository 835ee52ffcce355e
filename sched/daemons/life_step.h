// One step of a lane of the life cycle.
#pragma once

#include <initializer_list>

#include "daemons/lane.h"
#include "db/allot/backlog.h"

namespace allot::daemons {

// Serves the share's jobs that have one of these needs, for about a second. A job that is validated
// goes straight on to its assimilation, and from there to the deletion of its files. Returns
// whether it found any job.
bool serve_needs(const StepContext& context, const db::Share& share,
                 std::initializer_list<db::Need> needs);

}  // namespace allot::daemons
