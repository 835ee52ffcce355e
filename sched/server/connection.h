#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <fcgiapp.h>

#include "base/files.h"
#include "base/http.h"

namespace allot::server {

enum class Arrival : std::uint8_t { nothing, part, whole, hung_up };

// How much of a FastCGI request is waiting on a socket. A long one is never seen whole.
[[nodiscard]] Arrival arrival_on(int socket);

// One request on a FastCGI connection, through fcgi2. Any member may wait for the peer, unless the
// request had arrived whole and the response fits in the socket.
class FastCgiRequest {
 public:
  explicit FastCgiRequest(Descriptor socket);
  FastCgiRequest(const FastCgiRequest&) = delete;
  FastCgiRequest& operator=(const FastCgiRequest&) = delete;
  ~FastCgiRequest();  // Hangs up, unless it has been answered.

  // Reads its variables. False if the peer has hung up, or talks nonsense.
  [[nodiscard]] bool open();

  [[nodiscard]] int socket() const { return request_.ipcFd; }
  [[nodiscard]] const http::Exchange& exchange() const { return exchange_; }

  // A web server hears an answer only once it has said everything.
  void skip_rest() const;

  // Returns the connection, if the web server wants it kept and the response was whole.
  Descriptor answer(const http::Response& response);

 private:
  [[nodiscard]] const char* variable(const char* name) const;

  FCGX_Request request_{};
  std::string forwarded_for_;
  http::Exchange exchange_;
};

}  // namespace allot::server
