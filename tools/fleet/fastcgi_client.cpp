#include "fleet/fastcgi_client.h"

#include <cerrno>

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

FastCgiCall::FastCgiCall(int port, std::string_view body) : socket_(stack::connect_to(port)) {
  if (!socket_) throw_errno("cannot reach the scheduler");
  const timeval patience{.tv_sec = 120};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

  std::string out;
  add_record(out, FCGI_BEGIN_REQUEST, std::string{0, FCGI_RESPONDER, 0, 0, 0, 0, 0, 0});
  add_stream(out, FCGI_PARAMS,
             parameter("REQUEST_METHOD", "POST") + parameter("REMOTE_ADDR", "127.0.0.1") +
                 parameter("CONTENT_LENGTH", std::to_string(body.size())));
  add_stream(out, FCGI_STDIN, body);
  if (send(socket_.get(), out.data(), out.size(), MSG_NOSIGNAL) != std::ssize(out)) {
    throw_errno("cannot send the request");
  }
}

std::string FastCgiCall::response() const {
  const auto receive = [&](void* to, std::size_t size) {
    errno = ECONNRESET;
    if (size > 0 && recv(socket_.get(), to, size, MSG_WAITALL) != static_cast<ssize_t>(size)) {
      throw_errno("the scheduler did not finish its reply");
    }
  };
  std::string response;
  for (;;) {
    FCGI_Header header{};
    receive(&header, sizeof header);
    const std::size_t length = (std::size_t{header.contentLengthB1} << 8U) + header.contentLengthB0;
    std::string content(length + header.paddingLength, '\0');
    receive(content.data(), content.size());
    if (header.type == FCGI_END_REQUEST) return response;
    if (header.type == FCGI_STDOUT) response.append(content, 0, length);
  }
}

}  // namespace allot::fleet
