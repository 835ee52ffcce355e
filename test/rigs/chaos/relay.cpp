#include "chaos/relay.h"

#include <array>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/text.h"

namespace allot::chaos {
namespace {

// A packet of the MySQL protocol: three bytes of length, a counter, and then a command.
constexpr std::size_t header_bytes = 4;
constexpr char query_command = 3;
constexpr std::string_view ok_packet("\7\0\0\1\0\0\0\2\0\0\0", 11);

// 0 unless `bytes` start with a whole one.
std::size_t packet_size(std::string_view bytes) {
  if (bytes.size() < header_bytes) return 0;
  const auto byte = [&](std::size_t at) {
    return std::size_t{static_cast<unsigned char>(bytes[at])};
  };
  const std::size_t size = header_bytes + byte(0) + (byte(1) << 8U) + (byte(2) << 16U);
  return size <= bytes.size() ? size : 0;
}

std::string query_packet(std::string_view query) {
  const std::size_t size = query.size() + 1;
  std::string packet{static_cast<char>(size), static_cast<char>(size >> 8U),
                     static_cast<char>(size >> 16U), 0, query_command};
  return packet += query;
}

// The answer does not reach the client.
void ask_in_vain(int server, const std::string& packet) {
  std::string unheard;
  if (stack::send_all(server, packet)) stack::receive_some(server, unheard);
}

}  // namespace

struct Relay::Session {
  int client = -1;
  Descriptor server;
  bool changed_results = false;
};

Relay::Relay(int database_port, Plant plant)
    : database_port_(database_port), plant_(plant), acceptor_([this] { accept_all(); }) {}

Relay::~Relay() {
  closing_ = true;
  shutdown(listener_.socket.get(), SHUT_RDWR);
}

void Relay::accept_all() {
  while (!closing_) {
    Descriptor client(accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    std::erase_if(sessions_, [](const std::future<void>& session) {
      return session.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
    });
    if (!client) continue;
    sessions_.push_back(std::async(
        std::launch::async,
        [this, client = std::move(client)]() mutable { carry(Descriptor(std::move(client))); }));
  }
}

void Relay::carry(const Descriptor& client) {
  Session session{client.get(), stack::connect_to(database_port_)};
  if (!session.server) return;
  std::array ends{pollfd{client.get(), POLLIN}, pollfd{session.server.get(), POLLIN}};
  const int on = 1;
  for (const pollfd& end : ends) setsockopt(end.fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

  std::string said;
  while (!closing_) {
    if (poll(ends.data(), ends.size(), 200) <= 0) continue;
    std::string heard;
    if (ends[1].revents != 0 &&
        !(stack::receive_some(ends[1].fd, heard) && stack::send_all(ends[0].fd, heard))) {
      return;
    }
    if (ends[0].revents != 0 && !stack::receive_some(ends[0].fd, said)) return;
    for (std::size_t size = packet_size(said); size > 0; size = packet_size(said)) {
      if (!pass_on(session, said.substr(0, size))) return;
      said.erase(0, size);
    }
  }
}

bool Relay::fires(Cut cut) { return armed_.compare_exchange_strong(cut, Cut::none); }

// Returns whether the session goes on.
bool Relay::pass_on(Session& session, std::string packet) {
  const bool is_query = packet.size() > header_bytes && packet[header_bytes] == query_command;
  const std::string_view query = is_query ? std::string_view(packet).substr(header_bytes + 1) : "";
  if (query.starts_with("BEGIN")) session.changed_results = false;
  const std::size_t update = query.find("UPDATE result");
  if (update != std::string_view::npos) {
    session.changed_results = true;
    // A query holds several statements. The server gets none past the first change to a result.
    if (fires(Cut::midway)) {
      ask_in_vain(session.server.get(), query_packet(query.substr(0, query.find(';', update))));
      return false;
    }
  }

  if (query == "COMMIT" && std::exchange(session.changed_results, false)) {
    if (fires(Cut::before_commit)) return false;
    if (fires(Cut::after_commit)) {
      ask_in_vain(session.server.get(), packet);
      return false;
    }
    // As if it had replied first, and then lost its connection.
    if (plant_ == Plant::early_acknowledgement && ++commits_ % 20 == 0) {
      stack::send_all(session.client, ok_packet);
      return false;
    }
  }
  const bool claims = update != std::string_view::npos || query.ends_with("SKIP LOCKED");
  if (plant_ == Plant::unconditional_claim && claims)
    packet = replace_all(packet, "server_state = 2", "server_state > 0");
  if (plant_ == Plant::old_database) packet = replace_all(packet, "SKIP LOCKED", "SKIP LOCKET");
  return stack::send_all(session.server.get(), packet);
}

}  // namespace allot::chaos
