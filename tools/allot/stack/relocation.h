// Starting a project whose folder has been moved or copied.
#pragma once

#include "base/files.h"

namespace allot::stack {

// Notes where the folder is now. Returns whether the processes that it has records of were started
// before it was moved, and so look for their files in vain. The records in a copy are dropped,
// because those processes are the original's.
[[nodiscard]] bool note_place(const fs::path& directory);

}  // namespace allot::stack
