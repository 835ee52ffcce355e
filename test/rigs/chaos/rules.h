// What the trial's project allows, which the checker holds it to.
#pragma once

#include <cstddef>

#include "model/units.h"

namespace allot::chaos {

inline constexpr int cpus_per_host = 2;
inline constexpr int most_in_reply = 2;
inline constexpr int most_on_host = 4;
inline constexpr int most_for_new_account = 10;
inline constexpr std::size_t largest_output = 4'000'000;
inline constexpr Bytes disk_reserve{6e7};
inline constexpr Seconds database_timeout{3};

}  // namespace allot::chaos
