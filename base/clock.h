#pragma once

#include <chrono>
#include <functional>

namespace allot {

// To the second, which is all that the stock tables keep.
inline std::chrono::sys_seconds current_time() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

using WallClock = std::function<std::chrono::sys_seconds()>;

}  // namespace allot
