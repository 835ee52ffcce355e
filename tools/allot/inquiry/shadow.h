#pragma once

#include "cli/session.h"

namespace allot::inquiry {

// Decides again each request that `debug_req_reply_dir` saved in the folder, and prints where the
// answer differs from the saved one.
void compare_folder(const cli::Context& context, const fs::path& folder, std::uint64_t seed);

}  // namespace allot::inquiry
