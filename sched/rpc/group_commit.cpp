#include "rpc/group_commit.h"

#include <utility>

namespace allot::rpc {
namespace {

constexpr std::size_t largest_group = 128;

// One serves a group while the others finish the replies of those before.
constexpr std::size_t leader_count = 3;

// How often those that have nothing to do look for calls that are overdue.
constexpr std::chrono::milliseconds between_looks{250};

}  // namespace

GroupCommit::GroupCommit(Serve serve, bool threads) : serve_(std::move(serve)) {
  while (threads && leaders_.size() < leader_count) {
    leaders_.emplace_back([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      const auto is_wanted = [&] { return !serving_ && !waiting_.empty(); };
      while (!stop.stop_requested() || is_wanted()) {
        if (leader_wanted_.wait_for(lock, stop, between_looks, is_wanted)) {
          lead(lock);
        } else {
          dismiss_overdue(lock);
        }
      }
    });
  }
}

void GroupCommit::post(RequestContext& call, std::function<void()> then) {
  std::unique_lock lock(mutex_);
  waiting_.push_back({&call, std::move(then)});
  if (leaders_.empty()) {
    lead(lock);
  } else if (!serving_ && waiting_.size() == 1) {
    leader_wanted_.notify_one();
  }
}

void GroupCommit::dismiss_overdue(std::unique_lock<std::mutex>& lock) {
  while (!waiting_.empty() && waiting_.front().call->is_overdue()) {
    Waiter waiter = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    waiter.call->give_up();
    std::exchange(waiter.then, {})();
    lock.lock();
  }
}

void GroupCommit::lead(std::unique_lock<std::mutex>& lock) {
  std::vector<RequestContext*> calls;
  std::vector<std::function<void()>> sequels;
  // A group is decided under one reading of the project's files.
  for (; !waiting_.empty() && calls.size() < largest_group; waiting_.pop_front()) {
    Waiter& next = waiting_.front();
    if (!calls.empty() && next.call->project != calls.front()->project) break;
    calls.push_back(next.call);
    sequels.push_back(std::move(next.then));
  }
  serving_ = true;
  lock.unlock();
  serve_(calls);
  lock.lock();
  serving_ = false;
  if (!waiting_.empty()) leader_wanted_.notify_one();

  lock.unlock();
  for (const std::function<void()>& then : sequels) then();
  sequels.clear();
  lock.lock();
}

}  // namespace allot::rpc
