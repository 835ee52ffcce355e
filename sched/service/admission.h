#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>

namespace allot::service {

// Bounds the requests that a server has in hand, and their memory. Thread-safe.
class Admission {
 public:
  // One request's part of that.
  class Ticket {
   public:
    explicit Ticket(Admission& admission) : admission_(admission) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { leave(); }

    // Call it as the body comes in. An ordinary request always has room, so a few large ones that
    // arrive slowly cannot shut it out. Returns whether there has been room so far.
    bool grow(std::size_t bytes);

    // Call it once the body is whole. Returns whether the request may wait for the database.
    [[nodiscard]] bool enter();

    // Returns whether it was the last of those that had entered.
    bool leave();

   private:
    Admission& admission_;
    std::size_t bytes_ = 0;
    std::size_t charged_ = 0;
    bool fits_ = true;
    bool entered_ = false;
  };

  // Counts a request that was turned away. At most once a second, returns how many there have been
  // since it last did, and otherwise 0.
  [[nodiscard]] std::size_t count_refusal();

 private:
  std::atomic<std::size_t> requests_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
  std::mutex mutex_;
  std::size_t untold_ = 0;
  std::chrono::steady_clock::time_point told_at_;
};

}  // namespace allot::service
