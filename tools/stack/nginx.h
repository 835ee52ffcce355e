#pragma once

#include <string_view>

#include "stack/process.h"

namespace allot::stack {

// Starts an nginx that reads none of the system's configuration. `servers` goes inside its `http`
// block, and paths in it are relative to `folder`. Its own files go in `folder`/run. Returns once
// it listens.
[[nodiscard]] Process start_nginx(const fs::path& folder, std::string_view servers,
                                  const fs::path& log, bool detach = false);

}  // namespace allot::stack
