// fcgi2's own accept loop ties a thread to each kept-alive connection, so a web server that keeps
// more connections than we have threads would stall. Here idle connections wait in epoll, and a
// thread takes one only to read a request from it.
#include "server/fastcgi.h"

#include <atomic>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include <fcgiapp.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/routes.h"
#include "server/worker.h"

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
  Server(service::Scheduler& scheduler, Descriptor listener, int threads)
      : scheduler_(scheduler),
        routes_(scheduler, threads),
        listener_(std::move(listener)),
        poller_(epoll_create1(EPOLL_CLOEXEC)),
        chores_waiting_(eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE)) {
    if (!poller_ || fcntl(listener_.get(), F_SETFL, O_NONBLOCK) != 0 ||
        !watch(listener_.get(), EPOLL_CTL_ADD) || !watch(chores_waiting_.get(), EPOLL_CTL_ADD)) {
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
      if (event.data.fd == chores_waiting_.get()) {
        do_a_chore();
      } else if (event.data.fd != listener_.get()) {
        serve(event.data.fd);
      } else if (!stopping_) {
        Descriptor peer = accept_one();
        watch(listener_.get(), EPOLL_CTL_MOD);
        if (peer) welcome(std::move(peer));
      }
    }
  }

  void stop() {
    stopping_ = true;
    while (Descriptor peer = accept_one()) await_request(std::move(peer));
  }

 private:
  // fcgi2 owns the connection meanwhile: it closes it, unless the web server wants it kept.
  struct Pending {
    FCGX_Request request{};
    http::Exchange exchange;
  };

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

  void welcome(Descriptor peer) {
    char first = 0;
    if (recv(peer.get(), &first, 1, MSG_PEEK | MSG_DONTWAIT) == 1) {
      serve(peer.release());
    } else {
      await_request(std::move(peer));
    }
  }

  void await_request(Descriptor peer) {
    if (watch(peer.get(), EPOLL_CTL_MOD) || watch(peer.get(), EPOLL_CTL_ADD)) peer.release();
  }

  void serve(int fd) {
    const auto pending = std::make_shared<Pending>();
    FCGX_Request& request = pending->request;
    FCGX_InitRequest(&request, -1, 0);
    request.ipcFd = fd;
    request.keepConnection = 1;
    if (FCGX_Accept_r(&request) < 0) return;

    pending->exchange = exchange_of(request);
    ++unanswered_;
    try {
      routes_.respond(pending->exchange, [this, pending](const http::Response& response) {
        deliver(pending, response.text());
      });
    } catch (const std::exception& error) {
      scheduler_.log().line("[CRITICAL] no reply could be made: {}", error.what());
      send(request, "");
    }
  }

  // The thread that delivers has a whole group to answer, so it must not wait for a slow reader.
  void deliver(const std::shared_ptr<Pending>& pending, std::string response) {
    if (response.size() <= fits_a_socket) {
      send(pending->request, response);
      return;
    }
    const std::scoped_lock lock(chores_mutex_);
    chores_.emplace_back(
        [this, pending, response = std::move(response)] { send(pending->request, response); });
    eventfd_write(chores_waiting_.get(), 1);
  }

  void do_a_chore() {
    eventfd_t one = 0;
    eventfd_read(chores_waiting_.get(), &one);
    watch(chores_waiting_.get(), EPOLL_CTL_MOD);
    std::unique_lock lock(chores_mutex_);
    const std::function<void()> chore = std::move(chores_.front());
    chores_.pop_front();
    lock.unlock();
    chore();
  }

  void send(FCGX_Request& request, std::string_view response) {
    FCGX_PutStr(response.data(), static_cast<int>(response.size()), request.out);
    // What is left of a refused body would be taken for the next request. With nothing left, there
    // is no need to wait for the web server to hang up first.
    const bool all_read = FCGX_GetChar(request.in) == EOF;
    if (all_read) FCGX_Detach(&request);
    if (stopping_ || !all_read) request.keepConnection = 0;
    FCGX_Finish_r(&request);
    if (request.ipcFd >= 0) await_request(Descriptor(request.ipcFd));
    --unanswered_;
  }

  static http::Exchange exchange_of(FCGX_Request& request) {
    return {.variable = [&](const char* name) { return FCGX_GetParam(name, request.envp); },
            .read =
                [&](std::span<char> to) {
                  const int got = FCGX_GetStr(to.data(), static_cast<int>(to.size()), request.in);
                  return static_cast<std::size_t>(std::max(got, 0));
                }};
  }

  service::Scheduler& scheduler_;
  Routes routes_;
  Descriptor listener_;
  Descriptor poller_;
  Descriptor chores_waiting_;  // Counts them.
  std::mutex chores_mutex_;
  std::deque<std::function<void()>> chores_;
  std::atomic<int> unanswered_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace

void serve_fastcgi(const fs::path& project_directory, Descriptor listener, int threads) {
  // Blocked in every thread and taken by this one, so fcgi2's own handlers never run.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) sigaddset(&stop_signals, signal);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  FCGX_Init();

  // Each waiting request holds a descriptor, and the usual soft limit is too low for them all.
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);

  service::Scheduler scheduler(project_directory, service::Scheduler::Lifetime::many_requests);
  Server server(scheduler, std::move(listener), threads);
  scheduler.log().line("allot-sched {} is serving FastCGI with {} threads", ALLOT_VERSION, threads);
  {
    std::vector<std::jthread> workers;
    workers.reserve(static_cast<std::size_t>(threads));
    for (int i = 0; i < threads; ++i) workers.emplace_back([&] { server.work(); });

    const std::jthread life_cycle(
        [&](const std::stop_token& stop) { Worker(scheduler).run(stop); });

    const timespec between_duties{.tv_sec = 1};
    while (sigtimedwait(&stop_signals, nullptr, &between_duties) < 0) scheduler.run_duties();
    server.stop();
  }
  scheduler.save_record();
  scheduler.log().line("allot-sched has finished its requests and stopped");
}

}  // namespace allot::server
