// From a run time, which people know, to the operations that BOINC counts.
#pragma once

#include "db/core/connection.h"
#include "project/jobs/figures.h"

namespace allot::project {

enum class Remember : std::uint8_t { no, yes };

// Sets the estimate from the run time, if there is one.
//
// The speed is the median benchmark of the hosts, as it was when the app first got a run time. It
// must not change afterwards, because the hosts' learnt speeds are relative to the estimates.
void convert_runtime(db::Connection& connection, AppId app, Figures& figures, Remember remember);

}  // namespace allot::project
