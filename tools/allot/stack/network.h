// Loopback TCP, and unix sockets.
#pragma once

#include "base/files.h"

namespace allot::stack {

// A listening socket on a port that the system picks.
struct Listener {
  Listener();
  explicit Listener(const fs::path& path);  // Or on a unix socket, which has no port.

  Descriptor socket;
  int port = 0;
};

[[nodiscard]] inline int free_port() { return Listener().port; }

// Why a server could not listen there now, if it could not. `address` is numeric, of IPv4 or IPv6.
[[nodiscard]] std::error_code try_port(const std::string& address, int port);

// Empty if nobody listens there.
[[nodiscard]] Descriptor connect_to(int port);
[[nodiscard]] Descriptor connect_to(const fs::path& socket);

// False if the peer has gone.
bool send_all(int socket, std::string_view bytes);

// Appends what has come, waiting for something if need be. False at the end, or after an error.
bool receive_some(int socket, std::string& to);

}  // namespace allot::stack
