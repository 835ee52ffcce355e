#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <span>

#include "service/call.h"

namespace allot::service {

// Lets calls share a transaction. While one group is with the database the next one gathers, so a
// lone call never waits for company, and groups grow with the load.
class Grouper {
 public:
  // Runs on one caller's thread, never on two at once. It must not throw.
  using Serve = std::function<void(std::span<Call* const>)>;

  explicit Grouper(Serve serve) : serve_(std::move(serve)) {}

  // Returns once `call` has its answer.
  void submit(Call& call);

 private:
  struct Waiter {
    Call* call = nullptr;
    bool done = false;
    std::condition_variable wake;
  };

  void lead(std::unique_lock<std::mutex>& lock);

  Serve serve_;
  std::mutex mutex_;
  std::deque<Waiter*> waiting_;  // The group being served is at the front.
};

}  // namespace allot::service
