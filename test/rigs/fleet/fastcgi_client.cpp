#include "fleet/fastcgi_client.h"

#include <cerrno>
#include <cstring>

#include <fastcgi.h>
#include <sys/socket.h>

#include "stack/network.h"

namespace allot::fleet {
namespace {

void add_record(std::string& out, char type, std::string_view content) {
  const auto size = content.size();
  out += {FCGI_VERSION_1, type, 0, 1, static_cast<char>(size >> 8U), static_cast<char>(size), 0, 0};
  out += content;
}

// A stream is any number of records and then an empty one.
void add_stream(std::string& out, char type, std::string_view content) {
  for (std::size_t at = 0; at < content.size(); at += FCGI_MAX_LENGTH) {
    add_record(out, type, content.substr(at, FCGI_MAX_LENGTH));
  }
  add_record(out, type, {});
}

std::string parameter(const std::string& name, const std::string& value) {
  return std::string{static_cast<char>(name.size()), static_cast<char>(value.size())} + name +
         value;
}

}  // namespace

std::string fastcgi_post(std::string_view body, bool keep, const std::string& path) {
  std::string out;
  const char flags = keep ? FCGI_KEEP_CONN : 0;
  add_record(out, FCGI_BEGIN_REQUEST, std::string{0, FCGI_RESPONDER, flags, 0, 0, 0, 0, 0});
  add_stream(out, FCGI_PARAMS,
             parameter("REQUEST_METHOD", "POST") + parameter("REMOTE_ADDR", "127.0.0.1") +
                 parameter("REQUEST_URI", path) +
                 parameter("CONTENT_LENGTH", std::to_string(body.size())));
  add_stream(out, FCGI_STDIN, body);
  return out;
}

std::string fastcgi_response(int socket) {
  std::string received;
  std::size_t at = 0;
  const auto await = [&](std::size_t size) {
    errno = ECONNRESET;
    while (received.size() < at + size) {
      if (!stack::receive_some(socket, received))
        throw_errno("the scheduler did not finish its reply");
    }
  };
  std::string response;
  for (;;) {
    FCGI_Header header{};
    await(sizeof header);
    std::memcpy(&header, &received[at], sizeof header);
    at += sizeof header;
    const std::size_t length = (std::size_t{header.contentLengthB1} << 8U) + header.contentLengthB0;
    await(length + header.paddingLength);
    if (header.type == FCGI_END_REQUEST) return response;
    if (header.type == FCGI_STDOUT) response.append(received, at, length);
    at += length + header.paddingLength;
  }
}

FastCgiCall::FastCgiCall(int port, std::string_view body)
    : FastCgiCall(stack::connect_to(port), body) {}

FastCgiCall::FastCgiCall(Descriptor socket, std::string_view body, const std::string& path)
    : socket_(std::move(socket)) {
  if (!socket_) throw_errno("cannot reach the scheduler");
  const timeval timeout{.tv_sec = 120};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  if (!stack::send_all(socket_.get(), fastcgi_post(body, false, path)))
    throw_errno("cannot send the request");
}

}  // namespace allot::fleet
