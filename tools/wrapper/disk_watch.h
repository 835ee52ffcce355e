// Noticing, before the client does, that a task has passed its bound on disk space. The client
// would end the task in an error, and back off from the project.
#pragma once

#include <chrono>

#include "wrapping/failure.h"

namespace allot::wrapper {

class DiskWatch {
 public:
  static constexpr int status = -196;  // No program ends with it.

  DiskWatch();

  // It may be asked often, and looks as seldom as the size of the slot calls for.
  [[nodiscard]] bool is_exceeded();

  // Empties the job's folder, so that the client finds nothing to object to.
  [[nodiscard]] wrapping::Failure give_up() const;

 private:
  double bound_ = 0;  // 0 is none.
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace allot::wrapper
