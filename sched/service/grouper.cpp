#include "service/grouper.h"

#include <vector>

namespace allot::service {

void Grouper::submit(Call& call) {
  Waiter waiter{.call = &call};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&waiter);
  waiter.wake.wait(lock, [&] { return waiter.done || waiting_.front() == &waiter; });
  if (!waiter.done) lead(lock);
}

void Grouper::lead(std::unique_lock<std::mutex>& lock) {
  constexpr std::size_t largest_group = 64;
  std::vector<Call*> group;
  for (const Waiter* waiter : waiting_) {
    // A group is decided under one reading of the project's files.
    if (group.size() == largest_group || waiter->call->project != waiting_.front()->call->project)
      break;
    group.push_back(waiter->call);
  }

  lock.unlock();
  serve_(group);
  lock.lock();

  for (std::size_t i = 0; i < group.size(); ++i) {
    waiting_.front()->done = true;
    waiting_.front()->wake.notify_one();
    waiting_.pop_front();
  }
  if (!waiting_.empty()) waiting_.front()->wake.notify_one();
}

}  // namespace allot::service
