#include "server/side_threads.h"

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <sys/socket.h>

namespace allot::server {
namespace {

constexpr std::size_t most_slow_connections = 1000;

// Those that have been cut off take a moment to notice.
constexpr std::size_t most_side_threads = 2 * most_slow_connections;

}  // namespace

SideThreads::~SideThreads() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return sockets_.empty(); });
}

void SideThreads::start(int socket, std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  if (sockets_.size() >= most_side_threads) return;
  if (sockets_.size() >= most_slow_connections) cut_off_oldest();
  const auto entry = sockets_.emplace(sockets_.end(), fcntl(socket, F_DUPFD_CLOEXEC, 0));
  try {
    std::thread([this, entry, task = std::move(task)]() mutable {
      std::exchange(task, {})();
      const std::scoped_lock ending(mutex_);
      sockets_.erase(entry);
      ended_.notify_all();
    }).detach();
  } catch (const std::system_error&) {
    sockets_.erase(entry);
    cut_off_oldest();
  }
}

void SideThreads::cut_off_oldest() {
  const auto oldest =
      std::ranges::find_if(sockets_, [](const Descriptor& socket) { return bool(socket); });
  if (oldest == sockets_.end()) return;
  shutdown(oldest->get(), SHUT_RDWR);
  *oldest = Descriptor();
}

}  // namespace allot::server
