// Looking at a job's outputs. Whatever cannot be told for now throws.
#pragma once

#include "db/core/connection.h"
#include "policy/lifecycle/quorum.h"
#include "project/apps/scripts.h"

namespace allot::project {

// A script that dies before it has read anything looks like one that rejects everything. So the
// verdict of a checker or validator counts against a result only once that script has accepted
// something. Until then its rejection throws, with what it printed.
//
// The arguments must outlive the examiner.
[[nodiscard]] policy::Examiner examiner_for(db::Connection& connection, const Workunit& workunit,
                                            const Handling& handling, const Scripts& scripts);

// Has the app's present checker and validator believed, though they have accepted nothing.
void confirm_scripts(db::Connection& connection, const config::Project& project, const App& app);

}  // namespace allot::project
