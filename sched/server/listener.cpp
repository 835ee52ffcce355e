#include "server/listener.h"

#include <algorithm>
#include <memory>
#include <stdexcept>

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace allot::server {
namespace {

Descriptor bind_and_listen(const sockaddr* address, socklen_t size, const std::string& name) {
  Descriptor fd(socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  if (!fd || setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(fd.get(), address, size) != 0 || listen(fd.get(), SOMAXCONN) != 0) {
    throw_errno("cannot listen on " + name);
  }
  return fd;
}

Descriptor listen_on_path(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    throw std::runtime_error("the path is too long for a socket: " + path);
  }
  std::ranges::copy(path, std::begin(address.sun_path));
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  if (fs::is_socket(path)) {
    const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
    if (!probe) throw_errno("cannot listen on " + path);
    if (connect(probe.get(), generic, sizeof address) != 0 && errno == ECONNREFUSED)
      fs::remove(path);
  }
  Descriptor fd = bind_and_listen(generic, sizeof address, path);
  // The web server is another user. As with any socket, the folder says who may reach it.
  fs::permissions(path, fs::perms::group_write | fs::perms::others_write, fs::perm_options::add);
  return fd;
}

Descriptor listen_on_port(const std::string& address) {
  const auto colon = address.rfind(':');
  std::string host = colon == std::string::npos ? "" : address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.empty() ? "127.0.0.1" : host.c_str(),
                                    address.substr(colon + 1).c_str(), &hints, &found)) {
    throw std::runtime_error("cannot listen on " + address + ": " + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  return bind_and_listen(found->ai_addr, found->ai_addrlen, address);
}

}  // namespace

Descriptor listen_on(const std::string& address) {
  if (address.starts_with("unix:")) return listen_on_path(address.substr(5));
  const std::string port = address.substr(address.rfind(':') + 1);
  const bool has_port = !port.empty() && port.find_first_not_of("0123456789") == std::string::npos;
  const bool has_slash = address.find('/') != std::string::npos;
  return has_port && !has_slash ? listen_on_port(address) : listen_on_path(address);
}

bool is_listening_socket(int fd) {
  int listening = 0;
  socklen_t size = sizeof listening;
  return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) == 0 && listening != 0;
}

}  // namespace allot::server
