#include "stack/network.h"

#include <array>
#include <memory>

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace allot::stack {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

sockaddr_un unix_address(const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(std::begin(address.sun_path), sizeof address.sun_path - 1);
  return address;
}

Descriptor unix_socket() { return Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)); }
Descriptor tcp_socket() { return Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

template <class Address>
Descriptor connected(Descriptor fd, const Address& address) {
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  return fd && connect(fd.get(), generic, sizeof address) == 0 ? std::move(fd) : Descriptor();
}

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

Listener::Listener(const fs::path& path) : socket(unix_socket()) {
  const sockaddr_un address = unix_address(path);
  if (!socket ||
      bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0) {
    throw_errno("cannot listen on " + path.string());
  }
}

std::error_code try_port(const std::string& address, int port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (port < 0 || port > UINT16_MAX ||
      getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0)
    return std::make_error_code(std::errc::address_not_available);
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  const Descriptor probe(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!probe) return {errno, std::generic_category()};
  const int on = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (found->ai_family == AF_INET6)
    setsockopt(probe.get(), IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on);
  if (bind(probe.get(), found->ai_addr, found->ai_addrlen) == 0) return {};
  return {errno, std::generic_category()};
}

Descriptor connect_to(int port) { return connected(tcp_socket(), loopback(port)); }

Descriptor connect_to(const fs::path& socket) {
  return connected(unix_socket(), unix_address(socket));
}

bool send_all(int socket, std::string_view bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool receive_some(int socket, std::string& to) {
  std::array<char, 65536> block;  // NOLINT(*-member-init): filled before it is read.
  const ssize_t got = recv(socket, block.data(), block.size(), 0);
  if (got > 0) to.append(block.data(), static_cast<std::size_t>(got));
  return got > 0;
}

}  // namespace allot::stack
