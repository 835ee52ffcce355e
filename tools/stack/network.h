// Loopback TCP.
#pragma once

#include "base/files.h"

namespace allot::stack {

// A listening socket on a port that the system picks.
struct Listener {
  Listener();

  Descriptor socket;
  int port = 0;
};

[[nodiscard]] inline int free_port() { return Listener().port; }

// Empty if nobody listens there.
[[nodiscard]] Descriptor connect_to(int port);

}  // namespace allot::stack
