#include "policy/accounts/allowance.h"

#include <algorithm>

namespace allot::policy {
namespace {

Seconds time_to_rest(Seconds rested, Seconds period, TimePoint now) {
  const Seconds left = rested - now.time_since_epoch();
  // More than anybody can owe was written by a clock that has since been set back.
  return left > 3 * period ? Seconds{} : std::max(left, Seconds{});
}

}  // namespace

Seconds Allowance::wait(Seconds rested, TimePoint now) const {
  if (count <= 0) return {};
  const Seconds each = period / count;
  const Seconds excess = time_to_rest(rested, period, now) + each - period;
  return excess > each / 1000 ? excess : Seconds{};  // Less is rounding.
}

Seconds Allowance::spend(Seconds rested, double amount, TimePoint now) const {
  if (count <= 0) return rested;
  return now.time_since_epoch() +
         std::min(time_to_rest(rested, period, now) + amount * period / count, 2 * period);
}

}  // namespace allot::policy
