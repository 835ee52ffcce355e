#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace allot::fleet {

// A POST as FastCGI records. With `keep`, the server leaves the connection open for another.
[[nodiscard]] std::string fastcgi_post(std::string_view body, bool keep = false,
                                       const std::string& path = "/");

// Waits for one response, and returns it with its CGI headers. Throws std::system_error if the
// server hangs up first.
[[nodiscard]] std::string fastcgi_response(int socket);

// One POST to a FastCGI server on a loopback port, on a connection of its own, as nginx makes it by
// default. Throws std::system_error if the server is not there or hangs up.
class FastCgiCall {
 public:
  // Sends the request.
  FastCgiCall(int port, std::string_view body);
  FastCgiCall(Descriptor socket, std::string_view body, const std::string& path = "/");

  [[nodiscard]] std::string response() const { return fastcgi_response(socket_.get()); }

 private:
  Descriptor socket_;
};

}  // namespace allot::fleet
