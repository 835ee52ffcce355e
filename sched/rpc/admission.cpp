#include "rpc/admission.h"

#include <utility>

#include "wire/limits.h"

namespace allot::rpc {
namespace {

constexpr std::size_t most_requests = 1024;
constexpr std::size_t ordinary_bytes = std::size_t{128} << 10U;
constexpr std::size_t most_further_bytes = 2 * wire::max_request_bytes;

}  // namespace

bool Admission::Ticket::is_large() const { return bytes_ > ordinary_bytes; }

void Admission::Ticket::release() {
  admission_.charged_ -= std::exchange(charged_, 0);
  admission_.arriving_.erase(this);
}

bool Admission::Ticket::grow(std::size_t bytes) {
  bytes_ += bytes;
  if (!is_large()) return true;
  const std::scoped_lock lock(admission_.mutex_);
  if (!fits_) return false;
  const std::size_t before = std::exchange(charged_, bytes_ - ordinary_bytes);
  admission_.charged_ += charged_ - before;
  if (!entered_) admission_.arriving_.insert(this);

  while (admission_.charged_ > most_further_bytes) {
    Ticket* largest = this;
    for (Ticket* other : admission_.arriving_) {
      if (other->charged_ > largest->charged_) largest = other;
    }
    largest->fits_ = false;
    largest->release();
    if (largest != this && largest->stop_reading_) largest->stop_reading_();
  }
  return fits_;
}

bool Admission::Ticket::enter() {
  entered_ = true;
  const bool has_place = ++admission_.requests_ <= most_requests;
  if (!is_large()) return has_place;
  const std::scoped_lock lock(admission_.mutex_);
  admission_.arriving_.erase(this);
  return has_place && fits_;
}

bool Admission::Ticket::leave() {
  if (is_large()) {
    const std::scoped_lock lock(admission_.mutex_);
    release();
  }
  return std::exchange(entered_, false) && --admission_.requests_ == 0;
}

std::size_t Admission::count_refusal() {
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  ++untold_;
  if (now - told_at_ < std::chrono::seconds{1}) return 0;
  told_at_ = now;
  return std::exchange(untold_, 0);
}

}  // namespace allot::rpc
