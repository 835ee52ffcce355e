// fcgi2 reads and writes a connection as if it had the thread to itself. So idle connections wait
// in epoll, the few threads there take only requests that have arrived whole, and whatever might
// have to wait gets a thread of its own.
#include "server/fastcgi.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <memory>
#include <thread>
#include <vector>

#include <fcgiapp.h>
#include <fcntl.h>
#include <malloc.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/connection.h"
#include "server/instance.h"
#include "server/side_threads.h"

namespace allot::server {
namespace {

constexpr timeval stalled_peer{.tv_sec = 30};

// How often an idle thread looks for the stop. A connection that was accepted just before the stop
// has this long to bring its request.
constexpr int idle_milliseconds = 250;

// Bytes that a socket takes without waiting, with the buffers that Linux gives it.
constexpr std::size_t fits_a_socket = 40'000;

class Server {
 public:
  Server(Instance& instance, Descriptor listener)
      : instance_(instance), listener_(std::move(listener)), poller_(epoll_create1(EPOLL_CLOEXEC)) {
    if (!poller_ || fcntl(listener_.get(), F_SETFL, O_NONBLOCK) != 0 ||
        !watch(listener_.get(), EPOLL_CTL_ADD)) {
      throw_errno("cannot wait for connections");
    }
  }

  void work() {
    for (;;) {
      const bool last_wait = stopping_ && unanswered_ == 0;
      epoll_event event{};
      const int ready = epoll_wait(poller_.get(), &event, 1, idle_milliseconds);
      if (ready == 0 && last_wait) return;
      if (ready != 1) continue;
      if (event.data.fd != listener_.get()) {
        take_up(Descriptor(event.data.fd));
      } else if (!stopping_) {
        Descriptor peer = accept_one();
        watch(listener_.get(), EPOLL_CTL_MOD);
        if (peer) take_up(std::move(peer));
      }
    }
  }

  void stop() {
    stopping_ = true;
    while (Descriptor peer = accept_one()) await_request(std::move(peer));
  }

 private:
  struct Pending {
    Pending(Descriptor peer, std::atomic<int>& count)
        : request(std::move(peer)), unanswered(count) {
      ++unanswered;
    }
    Pending(const Pending&) = delete;
    Pending& operator=(const Pending&) = delete;
    ~Pending() { --unanswered; }

    FastCgiRequest request;
    std::atomic<int>& unanswered;
    http::Response response;
    std::atomic<int> steps_left = 2;  // Reading it to its end, and making the response.
  };
  using Shared = std::shared_ptr<Pending>;

  // Each event goes to one thread, which must then ask for the next.
  bool watch(int fd, int operation) {
    epoll_event event{.events = EPOLLIN | EPOLLONESHOT, .data = {.fd = fd}};
    return epoll_ctl(poller_.get(), operation, fd, &event) == 0;
  }

  Descriptor accept_one() {
    Descriptor peer(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    // Out of descriptors: give the other threads time to close some.
    if (!peer && errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (!peer) return peer;
    const int on = 1;
    setsockopt(peer.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(peer.get(), SOL_SOCKET, SO_RCVTIMEO, &stalled_peer, sizeof stalled_peer);
    setsockopt(peer.get(), SOL_SOCKET, SO_SNDTIMEO, &stalled_peer, sizeof stalled_peer);
    return peer;
  }

  void await_request(Descriptor peer) {
    if (watch(peer.get(), EPOLL_CTL_MOD) || watch(peer.get(), EPOLL_CTL_ADD)) peer.release();
  }

  void take_up(Descriptor peer) {
    const Arrival arrival = arrival_on(peer.get());
    if (arrival == Arrival::hung_up) return;
    if (arrival == Arrival::nothing) {
      await_request(std::move(peer));
      return;
    }
    const auto pending = std::make_shared<Pending>(std::move(peer), unanswered_);
    FastCgiRequest& request = pending->request;
    if (arrival == Arrival::part) {
      side_.start(request.socket(), [this, pending] {
        if (pending->request.open()) serve(pending);
      });
    } else if (!request.open()) {
      return;
    } else if (instance_.router.route_for(request.exchange()).blocks) {
      side_.start(request.socket(), [this, pending] { serve(pending); });
    } else {
      serve(pending);
    }
  }

  void serve(const Shared& pending) {
    try {
      instance_.router.respond(pending->request.exchange(),
                               [this, pending](const http::Response& response) {
                                 pending->response = response;
                                 finish_step(pending);
                               });
    } catch (const std::exception& error) {
      instance_.project.log().line(Level::critical, "no reply could be made: {}", error.what());
      return;
    }
    pending->request.skip_rest();
    finish_step(pending);
  }

  // The thread that delivers has a whole group to answer, so it must not wait for a slow reader.
  void finish_step(const Shared& pending) {
    if (--pending->steps_left > 0) return;
    const auto send = [this, pending] {
      Descriptor kept = pending->request.answer(pending->response);
      if (kept && !stopping_) await_request(std::move(kept));
    };
    if (!pending->response.stream && pending->response.body.size() <= fits_a_socket) {
      send();
    } else {
      side_.start(pending->request.socket(), send);
    }
  }

  Instance& instance_;
  Descriptor listener_;
  Descriptor poller_;
  std::atomic<int> unanswered_ = 0;
  std::atomic<bool> stopping_ = false;
  SideThreads side_;  // Last, so that its threads end first.
};

void fit_many_threads() {
  raise_descriptor_limit();

  // By default each thread reserves 8 MB for its stack, and most 64 MB for a heap of their own.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{1} << 20U);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  mallopt(M_ARENA_MAX, 4);
}

}  // namespace

void serve_fastcgi(const fs::path& project_directory, Descriptor listener, int threads) {
  // Blocked in every thread and taken by this one, so fcgi2's own handlers never run.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) sigaddset(&stop_signals, signal);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  FCGX_Init();
  fit_many_threads();

  Instance instance(project_directory, rpc::Lifetime::many_requests, threads);
  const Log& log = instance.project.log();
  Server server(instance, std::move(listener));
  // These never wait, so more than the machine has CPUs would only starve a database beside us.
  const int readers =
      std::min(threads, std::max(2, static_cast<int>(std::thread::hardware_concurrency())));
  log.line(Level::info, "allot-sched {} is serving FastCGI with {} threads", ALLOT_VERSION,
           readers);
  {
    const std::jthread background([&](const std::stop_token& stop) { instance.runner.run(stop); });
    std::vector<std::jthread> workers;
    workers.reserve(static_cast<std::size_t>(readers));
    for (int i = 0; i < readers; ++i) workers.emplace_back([&] { server.work(); });

    const timespec a_second{.tv_sec = 1};
    while (sigtimedwait(&stop_signals, nullptr, &a_second) < 0) {
      log.flush();
      malloc_trim(0);  // Or the memory of the largest rush so far would be kept for good.
    }
    server.stop();
  }
  log.line(Level::info, "allot-sched has finished its requests and stopped");
}

}  // namespace allot::server
