#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "base/files.h"

namespace allot::server {

// A thread for each connection that may keep us waiting. When there are too many, the oldest is cut
// off, so that however many peers dawdle the next one is served. Thread-safe.
class SideThreads {
 public:
  SideThreads() = default;
  SideThreads(const SideThreads&) = delete;
  SideThreads& operator=(const SideThreads&) = delete;
  ~SideThreads();  // Waits for them.

  // `task` must not throw, and may close `socket`. If no thread can be had, it is destroyed unrun.
  void start(int socket, std::function<void()> task);

 private:
  void cut_off_oldest();

  std::mutex mutex_;
  std::condition_variable ended_;
  // Copies of the tasks' descriptors, the oldest first. One that has been cut off is empty.
  std::list<Descriptor> sockets_;
};

}  // namespace allot::server
