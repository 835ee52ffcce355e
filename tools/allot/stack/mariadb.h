#pragma once

#include <string>
#include <vector>

#include "base/subprocess.h"
#include "model/settings.h"

namespace allot::stack {

struct MariaDb {
  fs::path folder;  // Its data goes here. It is set up on first use.
  fs::path log;
  DatabaseLogin login;  // With a host of "127.0.0.1:port". Database and account are created.
  std::vector<std::string> options;
  fs::path record;  // As in Command.
};

// Starts a server that reads none of the system's configuration and listens on loopback only.
// Returns once the login works.
[[nodiscard]] Process start(const MariaDb& server);

[[nodiscard]] bool accepts(const DatabaseLogin& login);

}  // namespace allot::stack
