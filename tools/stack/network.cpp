#include "stack/network.h"

#include <netinet/in.h>
#include <sys/socket.h>

namespace allot::stack {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor tcp_socket() { return Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

}  // namespace

Listener::Listener() : socket(tcp_socket()) {
  sockaddr_in address = loopback(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket || bind(socket.get(), generic, size) != 0 || listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), generic, &size) != 0) {
    throw_errno("cannot listen on loopback");
  }
  port = ntohs(address.sin_port);
}

Descriptor connect_to(int port) {
  Descriptor fd = tcp_socket();
  const sockaddr_in address = loopback(port);
  const bool connected =
      fd && connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  return connected ? std::move(fd) : Descriptor();
}

}  // namespace allot::stack
