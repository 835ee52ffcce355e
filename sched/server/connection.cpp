#include "server/connection.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include <fastcgi.h>
#include <sys/socket.h>

namespace allot::server {

Arrival arrival_on(int socket) {
  std::array<char, 65536> bytes;  // NOLINT(*-member-init): filled before it is read.
  const ssize_t got = recv(socket, bytes.data(), bytes.size(), MSG_PEEK | MSG_DONTWAIT);
  if (got <= 0) return got < 0 && errno == EAGAIN ? Arrival::nothing : Arrival::hung_up;

  // A request ends with an empty record of its body.
  const auto size = static_cast<std::size_t>(got);
  for (std::size_t at = 0; at + sizeof(FCGI_Header) <= size;) {
    FCGI_Header header{};
    std::memcpy(&header, &bytes.at(at), sizeof header);
    const std::size_t length = (std::size_t{header.contentLengthB1} << 8U) + header.contentLengthB0;
    at += sizeof header + length + header.paddingLength;
    if (header.type == FCGI_STDIN && length == 0 && at <= size) return Arrival::whole;
  }
  return Arrival::part;
}

FastCgiRequest::FastCgiRequest(Descriptor socket)
    : exchange_{.variable = [this](const char* name) { return FCGX_GetParam(name, request_.envp); },
                .read =
                    [this](std::span<char> to) {
                      const int got =
                          FCGX_GetStr(to.data(), static_cast<int>(to.size()), request_.in);
                      return static_cast<std::size_t>(std::max(got, 0));
                    }} {
  FCGX_InitRequest(&request_, -1, 0);
  request_.ipcFd = socket.release();
  request_.keepConnection = 1;
  // Otherwise fcgi2 would wait for the peer to hang up first, with a select() that cannot take a
  // descriptor above 1023.
  FCGX_Detach(&request_);
}

FastCgiRequest::~FastCgiRequest() { FCGX_Free(&request_, 1); }

bool FastCgiRequest::open() { return FCGX_Accept_r(&request_) >= 0; }

void FastCgiRequest::skip_rest() const {
  std::array<char, 16384> rest;  // NOLINT(*-member-init): never read.
  while (exchange_.read(rest) > 0) {
  }
}

Descriptor FastCgiRequest::answer(std::string_view response) {
  FCGX_PutStr(response.data(), static_cast<int>(response.size()), request_.out);
  FCGX_Finish_r(&request_);
  return Descriptor(std::exchange(request_.ipcFd, -1));
}

}  // namespace allot::server
