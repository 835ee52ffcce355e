// Whether a call should wait for others to share its transaction.
#pragma once

#include <chrono>
#include <cstddef>

namespace allot::rpc {

// Calls that have lately come close together are expected to go on doing so. One caller that sends
// each request when the last is answered looks the same, and is found out by waiting in vain. Each
// time in a row that happens, twice as many groups go without waiting.
class Gathering {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::milliseconds longest_wait{50};
  static constexpr std::size_t enough = 48;

  void note_arrival(Clock::time_point now);

  // When a group of that size should start, whose first call came at `first`.
  [[nodiscard]] Clock::time_point start_of(std::size_t size, Clock::time_point first) const;

  void note_start(std::size_t size);

 private:
  [[nodiscard]] bool expects_company() const;

  Clock::time_point last_arrival_;
  Clock::duration mean_gap_ = longest_wait;
  int groups_to_skip_ = 0;
  int next_skip_ = 1;
};

}  // namespace allot::rpc
