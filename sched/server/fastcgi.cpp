// fcgi2's own accept loop ties a thread to each kept-alive connection, so a web server that keeps
// more connections than we have threads would stall. Here idle connections wait in epoll, and a
// thread takes one only when a request arrives on it.
#include "server/fastcgi.h"

#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

#include <fcgiapp.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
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

class Server {
 public:
  Server(service::Scheduler& scheduler, Descriptor listener, int threads)
      : scheduler_(scheduler),
        routes_(scheduler, threads),
        listener_(std::move(listener)),
        poller_(epoll_create1(EPOLL_CLOEXEC)) {
    if (!poller_ || fcntl(listener_.get(), F_SETFL, O_NONBLOCK) != 0 ||
        !watch(listener_.get(), EPOLL_CTL_ADD)) {
      throw_errno("cannot wait for connections");
    }
  }

  void work() {
    for (;;) {
      const bool last_wait = stopping_;
      epoll_event event{};
      const int ready = epoll_wait(poller_.get(), &event, 1, idle_milliseconds);
      if (ready == 0 && last_wait) return;
      if (ready != 1) continue;
      if (event.data.fd != listener_.get()) {
        serve(event.data.fd);
      } else if (!stopping_) {
        accept_waiting();
        watch(listener_.get(), EPOLL_CTL_MOD);
      }
    }
  }

  void stop() {
    stopping_ = true;
    accept_waiting();
  }

 private:
  // Each event goes to one thread, which must then ask for the next.
  bool watch(int fd, int operation) {
    epoll_event event{.events = EPOLLIN | EPOLLONESHOT, .data = {.fd = fd}};
    return epoll_ctl(poller_.get(), operation, fd, &event) == 0;
  }

  void accept_waiting() {
    for (;;) {
      Descriptor peer(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!peer) {
        // Out of descriptors: give the other threads time to close some.
        if (errno != EAGAIN) std::this_thread::sleep_for(std::chrono::milliseconds(10));
        return;
      }
      const int on = 1;
      setsockopt(peer.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      setsockopt(peer.get(), SOL_SOCKET, SO_RCVTIMEO, &stalled_peer, sizeof stalled_peer);
      setsockopt(peer.get(), SOL_SOCKET, SO_SNDTIMEO, &stalled_peer, sizeof stalled_peer);
      if (watch(peer.get(), EPOLL_CTL_ADD)) peer.release();
    }
  }

  // From here on fcgi2 owns the connection: it closes it, unless the web server wants it kept.
  void serve(int fd) {
    FCGX_Request request;
    FCGX_InitRequest(&request, -1, 0);
    request.ipcFd = fd;
    request.keepConnection = 1;
    if (FCGX_Accept_r(&request) < 0) return;

    try {
      const std::string response = routes_.respond(exchange_of(request));
      FCGX_PutStr(response.data(), static_cast<int>(response.size()), request.out);
    } catch (const std::exception& error) {
      scheduler_.log().line("[CRITICAL] no reply could be made: {}", error.what());
    }
    // What is left of a refused body would be taken for the next request.
    if (stopping_ || FCGX_GetChar(request.in) != EOF) request.keepConnection = 0;
    FCGX_Finish_r(&request);
    if (request.ipcFd >= 0 && !watch(request.ipcFd, EPOLL_CTL_MOD)) close(request.ipcFd);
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
