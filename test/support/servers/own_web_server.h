#pragma once

#include <string>

#include "base/subprocess.h"

namespace allot::test {

// "nginx" or "apache" as an admin runs it: with the lines that `allot init` has left in `folder`,
// an error page, and logs in the usual formats. Those go into `folder`/log_web.
[[nodiscard]] Process start_own_web_server(const std::string& server, const fs::path& folder,
                                           int port);

}  // namespace allot::test
