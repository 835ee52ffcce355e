// A job for each row of a table, whose cells go into its arguments.
#pragma once

#include "project/sweeps/sweep.h"

namespace allot::project {

// Throws SubmitError for a faulty table, or a mark that names no column.
[[nodiscard]] JobList jobs_of_table(const Sweep& sweep);

}  // namespace allot::project
