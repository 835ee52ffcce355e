#pragma once

#include <chrono>

namespace allot {

// To the second, which is all that the stock tables keep.
inline std::chrono::sys_seconds current_time() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

}  // namespace allot
