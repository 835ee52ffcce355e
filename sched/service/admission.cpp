#include "service/admission.h"

#include <algorithm>
#include <utility>

#include "wire/limits.h"

namespace allot::service {
namespace {

constexpr std::size_t most_requests = 1024;
constexpr std::size_t ordinary_bytes = std::size_t{128} << 10U;
constexpr std::size_t most_further_bytes = 2 * wire::max_request_bytes;

}  // namespace

bool Admission::Ticket::grow(std::size_t bytes) {
  bytes_ += bytes;
  const std::size_t more = bytes_ - std::min(bytes_, ordinary_bytes) - charged_;
  charged_ += more;
  if (more > 0 && (admission_.bytes_ += more) > most_further_bytes) fits_ = false;
  return fits_;
}

bool Admission::Ticket::enter() {
  entered_ = true;
  return ++admission_.requests_ <= most_requests && fits_;
}

bool Admission::Ticket::leave() {
  admission_.bytes_ -= std::exchange(charged_, 0);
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

}  // namespace allot::service
