#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <mutex>
#include <set>

namespace allot::rpc {

// Bounds the requests that a server has in hand, and their memory. An ordinary request always has
// room. When the large ones have used up theirs, the largest that is still arriving is given up,
// so nobody can keep the room by sending slowly. Thread-safe.
class Admission {
 public:
  // One request's part of that, for one thread at a time.
  class Ticket {
   public:
    // `stop_reading` may be called on any thread, until enter().
    explicit Ticket(Admission& admission, std::function<void()> stop_reading = {})
        : admission_(admission), stop_reading_(std::move(stop_reading)) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { leave(); }

    // Call it as the request takes memory. Returns whether there has been room so far.
    bool grow(std::size_t bytes);

    // Call it once the body is whole. Returns whether the request may wait for the database.
    [[nodiscard]] bool enter();

    // Returns whether it was the last of those that had entered.
    bool leave();

   private:
    [[nodiscard]] bool is_large() const;
    void release();  // With the mutex.

    Admission& admission_;
    std::function<void()> stop_reading_;
    std::size_t bytes_ = 0;
    bool entered_ = false;
    std::size_t charged_ = 0;  // These two need the mutex, once it is large.
    bool fits_ = true;
  };

  // Counts a request that was turned away. At most once a second, returns how many there have been
  // since it last did, and otherwise 0.
  [[nodiscard]] std::size_t count_refusal();

 private:
  std::atomic<std::size_t> requests_ = 0;
  std::mutex mutex_;
  std::size_t charged_ = 0;
  std::set<Ticket*> arriving_;  // The large ones.
  std::size_t untold_ = 0;
  std::chrono::steady_clock::time_point told_at_;
};

}  // namespace allot::rpc
