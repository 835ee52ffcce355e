#include "server/connection.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include <fastcgi.h>
#include <sys/socket.h>

namespace allot::server {
namespace {

constexpr std::string_view forwarded_for = "HTTP_X_FORWARDED_FOR";

}  // namespace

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
    : exchange_{.variable = [this](const char* name) { return variable(name); },
                .read =
                    [this](std::span<char> to) {
                      const int got =
                          FCGX_GetStr(to.data(), static_cast<int>(to.size()), request_.in);
                      return static_cast<std::size_t>(std::max(got, 0));
                    },
                .stop_reading = [fd = socket.get()] { shutdown(fd, SHUT_RD); }} {
  FCGX_InitRequest(&request_, -1, 0);
  request_.ipcFd = socket.release();
  request_.keepConnection = 1;
  // Otherwise fcgi2 would wait for the peer to hang up first, with a select() that cannot take a
  // descriptor above 1023.
  FCGX_Detach(&request_);
}

FastCgiRequest::~FastCgiRequest() { FCGX_Free(&request_, 1); }

// Before version 1.23, nginx passes each line of a repeated header as a variable of its own.
bool FastCgiRequest::open() {
  if (FCGX_Accept_r(&request_) < 0) return false;
  for (char** entry = request_.envp; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.substr(0, text.find('=')) != forwarded_for) continue;
    if (!forwarded_for_.empty()) forwarded_for_ += ", ";
    forwarded_for_ += text.substr(forwarded_for.size() + 1);
  }
  return true;
}

const char* FastCgiRequest::variable(const char* name) const {
  return name == forwarded_for ? forwarded_for_.c_str() : FCGX_GetParam(name, request_.envp);
}

void FastCgiRequest::skip_rest() const {
  std::array<char, 16384> rest;  // NOLINT(*-member-init): never read.
  while (exchange_.read(rest) > 0) {
  }
}

Descriptor FastCgiRequest::answer(const http::Response& response) {
  try {
    response.write([this](std::string_view bytes) {
      if (FCGX_PutStr(bytes.data(), static_cast<int>(bytes.size()), request_.out) < 0)
        throw_errno("the reader has gone");
    });
  } catch (const std::exception&) {
    // Hanging up is the one way to tell the web server that it has only a part.
    shutdown(request_.ipcFd, SHUT_RDWR);
    return Descriptor();
  }
  FCGX_Finish_r(&request_);
  return Descriptor(std::exchange(request_.ipcFd, -1));
}

}  // namespace allot::server
