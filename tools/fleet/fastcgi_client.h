#pragma once

#include <string>
#include <string_view>

#include "base/files.h"

namespace allot::fleet {

// One POST to a FastCGI server on a loopback port, on a connection of its own, as nginx makes it by
// default. Throws std::system_error if the server is not there or hangs up.
class FastCgiCall {
 public:
  // Sends the request.
  FastCgiCall(int port, std::string_view body);

  // Waits for the response, and returns it with its CGI headers.
  [[nodiscard]] std::string response() const;

 private:
  Descriptor socket_;
};

}  // namespace allot::fleet
