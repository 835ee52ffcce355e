#pragma once

#include <string>

#include "base/files.h"

namespace allot::server {

// `address` is "host:port", ":port" or "port" (both on loopback), or the path of a unix socket,
// which may start with "unix:". A socket file is replaced only if nobody listens on it. Throws
// with a message for the admin.
[[nodiscard]] Descriptor listen_on(const std::string& address);

[[nodiscard]] bool is_listening_socket(int fd);

}  // namespace allot::server
