#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "context/request_context.h"

namespace allot::rpc {

// Lets calls share a transaction. While one group is with the database the next one gathers, so a
// lone call never waits for company, and groups grow with the load. No thread sleeps for a posted
// call: waking one for each would cost as much as the call's own work. While a group is stuck, the
// calls behind it are given up as they become overdue.
class GroupCommit {
 public:
  // Never runs on two threads at once. It must not throw.
  using Serve = std::function<void(std::span<RequestContext* const>)>;

  // Without `threads` there must be one call at a time, which is served before post() returns.
  GroupCommit(Serve serve, bool threads);

  // Returns at once. `then` runs when the call has its answer, beside the next group. It must not
  // throw.
  void post(RequestContext& call, std::function<void()> then);

 private:
  struct Waiter {
    RequestContext* call = nullptr;
    std::function<void()> then;
  };

  void lead(std::unique_lock<std::mutex>& lock);
  void dismiss_overdue(std::unique_lock<std::mutex>& lock);

  Serve serve_;
  std::mutex mutex_;
  std::deque<Waiter> waiting_;
  bool serving_ = false;
  std::condition_variable_any leader_wanted_;
  std::vector<std::jthread> leaders_;
};

}  // namespace allot::rpc
