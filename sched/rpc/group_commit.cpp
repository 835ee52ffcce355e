#include "rpc/group_commit.h"

#include <algorithm>
#include <utility>

namespace allot::rpc {
namespace {

constexpr std::size_t largest_group = 128;

// One serves a group while the others finish the replies of those before.
constexpr std::size_t leader_count = 3;

// How often those that have nothing to do look for calls that are overdue.
constexpr std::chrono::milliseconds between_looks{250};

// Before a call that was locked out is tried again.
constexpr std::chrono::milliseconds shortest_pause{2};

}  // namespace

GroupCommit::GroupCommit(Serve serve, bool threads) : serve_(std::move(serve)) {
  while (threads && leaders_.size() < leader_count)
    leaders_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void GroupCommit::post(RequestContext& call, std::function<void()> then) {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  waiting_.push_back({&call, std::move(then), now});
  gathering_.note_arrival(now);
  if (leaders_.empty()) {
    lead(lock);
  } else if (!serving_ && waiting_.size() == 1) {
    leader_wanted_.notify_one();
  } else if (waiting_.size() == Gathering::enough) {
    group_full_.notify_one();
  }
}

void GroupCommit::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto is_wanted = [&] {
    while (!locked_out_.empty() && locked_out_.begin()->first <= Clock::now())
      waiting_.push_back(std::move(locked_out_.extract(locked_out_.begin()).mapped()));
    return !serving_ && !waiting_.empty();
  };
  while (!stop.stop_requested() || is_wanted()) {
    if (leader_wanted_.wait_until(lock, stop, next_look(), is_wanted)) {
      gather(lock);
      lead(lock);
    } else {
      dismiss_overdue(lock);
    }
  }
}

GroupCommit::Clock::time_point GroupCommit::next_look() const {
  const Clock::time_point usual = Clock::now() + between_looks;
  return locked_out_.empty() ? usual : std::min(usual, locked_out_.begin()->first);
}

void GroupCommit::gather(std::unique_lock<std::mutex>& lock) {
  serving_ = true;
  while (!waiting_.empty()) {
    const Clock::time_point start = gathering_.start_of(waiting_.size(), waiting_.front().posted);
    if (start <= Clock::now()) break;
    group_full_.wait_until(lock, start);
  }
  gathering_.note_start(waiting_.size());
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
  std::vector<Waiter> group;
  // A group is decided under one reading of the project's files.
  for (; !waiting_.empty() && calls.size() < largest_group; waiting_.pop_front()) {
    Waiter& next = waiting_.front();
    if (!calls.empty() && next.call->project != calls.front()->project) break;
    calls.push_back(next.call);
    group.push_back(std::move(next));
  }
  serving_ = true;
  lock.unlock();
  const std::vector<RequestContext*> locked_out = serve_(calls);
  lock.lock();
  serving_ = false;
  for (const RequestContext* call : locked_out) {
    const auto waiter = std::ranges::find(group, call, &Waiter::call);
    const Clock::time_point now = Clock::now();
    const auto pause =
        std::clamp<Clock::duration>((now - waiter->posted) / 4, shortest_pause, between_looks);
    locked_out_.emplace(now + pause, std::move(*waiter));
    group.erase(waiter);
  }
  if (!waiting_.empty()) leader_wanted_.notify_one();

  lock.unlock();
  for (const Waiter& waiter : group) waiter.then();
  group.clear();
  lock.lock();
}

}  // namespace allot::rpc
