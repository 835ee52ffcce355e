#include "rpc/gathering.h"

#include <algorithm>
#include <utility>

namespace allot::rpc {
namespace {

constexpr int gaps_remembered = 8;
constexpr int gaps_of_a_lull = 4;
constexpr int longest_skip = 512;

}  // namespace

void Gathering::note_arrival(Clock::time_point now) {
  const Clock::duration gap = now - std::exchange(last_arrival_, now);
  mean_gap_ =
      gap > 4 * longest_wait ? longest_wait : mean_gap_ + ((gap - mean_gap_) / gaps_remembered);
}

bool Gathering::expects_company() const {
  return groups_to_skip_ == 0 && 2 * mean_gap_ < longest_wait;
}

Gathering::Clock::time_point Gathering::start_of(std::size_t size, Clock::time_point first) const {
  if (!expects_company() || size >= enough) return first;
  return std::min(first + longest_wait, last_arrival_ + (gaps_of_a_lull * mean_gap_));
}

void Gathering::note_start(std::size_t size) {
  if (size > 1) {
    groups_to_skip_ = 0;
    next_skip_ = 1;
  } else if (expects_company()) {
    groups_to_skip_ = std::exchange(next_skip_, std::min(2 * next_skip_, longest_skip));
  } else if (groups_to_skip_ > 0) {
    --groups_to_skip_;
  }
}

}  // namespace allot::rpc
