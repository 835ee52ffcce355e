#include "benchmark/flood.h"

#include <array>
#include <deque>

#include <sys/epoll.h>

#include "base/text.h"
#include "fleet/fastcgi_client.h"

namespace allot::benchmark {
namespace {

// The queue fills in the first part, which is not counted.
constexpr Seconds flood_lead{2};
constexpr Seconds flood_length{6};

struct Caller {
  fleet::Computer* computer = nullptr;
  Descriptor socket;
  std::string records;

  void prepare(const Load& load) {
    prepare_call(*computer, load);
    records = fleet::fastcgi_post(computer->request(), true);
  }

  // Returns whether it was served.
  bool hear(const Load& load) {
    std::string response = fleet::fastcgi_response(socket.get());
    if (contains(response, "<project_is_down/>")) return false;
    computer->accept(fleet::Reply(std::move(response)));
    prepare(load);
    return true;
  }
};

}  // namespace

FloodRates flood(const Server& server, std::span<fleet::Computer> computers, const Load& load) {
  raise_descriptor_limit();
  const Descriptor poller(epoll_create1(EPOLL_CLOEXEC));
  std::deque<Caller> callers;
  std::deque<Caller*> idle;
  for (fleet::Computer& computer : computers) {
    Caller& caller = callers.emplace_back(Caller{&computer, server.connect()});
    epoll_event event{.events = EPOLLIN, .data = {.ptr = &caller}};
    if (epoll_ctl(poller.get(), EPOLL_CTL_ADD, caller.socket.get(), &event) != 0)
      throw_errno("cannot connect every computer");
    caller.prepare(load);
    idle.push_back(&caller);
  }

  FloodRates rates;
  const auto start = std::chrono::steady_clock::now();
  std::int64_t calls = 0;
  for (bool calling = true; calling || idle.size() < callers.size();) {
    const Seconds now = std::chrono::steady_clock::now() - start;
    calling = now < flood_lead + flood_length;
    const double weight = calling && now > flood_lead ? 1 / flood_length.count() : 0;
    const auto due = static_cast<std::int64_t>(now.count() * load.rate);
    for (; calling && calls < due && !idle.empty(); ++calls, idle.pop_front()) {
      if (!stack::send_all(idle.front()->socket.get(), idle.front()->records))
        throw_errno("the scheduler hung up");
      rates.offered += weight;
    }
    std::array<epoll_event, 256> events{};
    const int ready = epoll_wait(poller.get(), events.data(), events.size(), 1);
    for (const epoll_event& event :
         std::span(events).first(static_cast<std::size_t>(std::max(ready, 0)))) {
      idle.push_back(static_cast<Caller*>(event.data.ptr));
      if (idle.back()->hear(load)) rates.served += weight;
    }
  }
  return rates;
}

}  // namespace allot::benchmark
