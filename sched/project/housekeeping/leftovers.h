// Removing the files that nothing needs. Both return how many they have removed, and may take long.
#pragma once

#include "project/housekeeping/purge.h"

namespace allot::project {

// The inputs and templates of purged jobs that no other job names.
std::size_t remove_unused_inputs(const Housekeeping& step);

// Old uploads, and parts of uploads, that no task is waiting for.
std::size_t remove_stray_uploads(const Housekeeping& step);

}  // namespace allot::project
