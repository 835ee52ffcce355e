#pragma once

#include <string_view>

#include "base/subprocess.h"

namespace allot::stack {

// Starts an nginx that reads none of the system's configuration. `servers` goes inside its `http`
// block, and paths in it are relative to `folder`. Its own files go in `folder`/run. Returns once
// it listens.
[[nodiscard]] Process start_nginx(const fs::path& folder, std::string_view servers,
                                  const fs::path& log, const fs::path& record = {});

// Writes the configuration that start_nginx() would, and says whether that is the present one.
void configure_nginx(const fs::path& folder, std::string_view servers);
[[nodiscard]] bool is_nginx_configured(const fs::path& folder, std::string_view servers);

// The workers of an nginx that was killed live on, and keep its port.
void stop_orphaned_nginx(const fs::path& folder, const fs::path& record);

}  // namespace allot::stack
