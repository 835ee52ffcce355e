#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "context/request_context.h"
#include "rpc/gathering.h"

namespace allot::rpc {

// Lets calls share a transaction. While one group is with the database the next one gathers, and
// under steady load it waits a little longer for company. No thread sleeps for a posted call:
// waking one for each would cost as much as the call's own work. While a group is stuck, the calls
// behind it are given up as they become overdue.
class GroupCommit {
 public:
  // Returns the calls that need a row which somebody has locked. They join a later group. It never
  // runs on two threads at once, and must not throw.
  using Serve = std::function<std::vector<RequestContext*>(std::span<RequestContext* const>)>;

  // Without `threads` there must be one call at a time, which is served before post() returns.
  GroupCommit(Serve serve, bool threads);

  // Returns at once. `then` runs when the call has its answer, beside the next group. It must not
  // throw.
  void post(RequestContext& call, std::function<void()> then);

 private:
  using Clock = Gathering::Clock;

  struct Waiter {
    RequestContext* call = nullptr;
    std::function<void()> then;
    Clock::time_point posted;
  };

  void work(const std::stop_token& stop);
  void gather(std::unique_lock<std::mutex>& lock);
  void lead(std::unique_lock<std::mutex>& lock);
  void dismiss_overdue(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] Clock::time_point next_look() const;

  Serve serve_;
  std::mutex mutex_;
  std::deque<Waiter> waiting_;
  std::multimap<Clock::time_point, Waiter> locked_out_;  // By when to try again.
  Gathering gathering_;
  bool serving_ = false;  // Or gathering.
  std::condition_variable_any leader_wanted_;
  std::condition_variable group_full_;
  std::vector<std::jthread> leaders_;
};

}  // namespace allot::rpc
