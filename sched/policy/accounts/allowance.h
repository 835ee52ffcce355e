#pragma once

#include "model/units.h"

namespace allot::policy {

// Permits `count` things at once, and gives them back evenly over `period`.
//
// Its whole state is one number, `rested`: the time, since the epoch, at which all are back. Zero
// is the state of an allowance that has never been used.
struct Allowance {
  double count = 0;  // 0 is no limit.
  Seconds period{};

  // How long it is until one more is permitted. Zero if that is now.
  [[nodiscard]] Seconds wait(Seconds rested, TimePoint now) const;

  // The state after that many. What was not permitted is owed, but never more than one period's.
  [[nodiscard]] Seconds spend(Seconds rested, double amount, TimePoint now) const;
};

}  // namespace allot::policy
