#include "policy/backlog.h"

#include <algorithm>

namespace allot::policy {
namespace {

constexpr Instances sliver{1e-6};

}  // namespace

bool Backlog::has_idle_instance() const {
  // The client's word is checked against our records, which hold what a lost reply carried.
  const bool client_says_so = terms_.demand.instances - added_ > sliver;
  return occupied_ < sliver || (client_says_so && terms_.instances - occupied_ > sliver);
}

// The last task starts at the latest when the others, spread evenly, have made room for it.
Seconds Backlog::finish(InstanceSeconds work_until_then, const Load& last) const {
  const Instances ours = terms_.instances * std::max(terms_.share, 1e-6);
  const InstanceSeconds own = last.instances * last.duration;
  return terms_.demand.busy + (work_until_then - own) / ours + std::max(last.duration, own / ours) +
         terms_.margin;
}

Verdict Backlog::check(const Load& load) const {
  const auto refuse_if_late = [](Seconds done, Seconds due) -> Verdict {
    if (done <= due) return std::nullopt;
    return Refusal{Reason::deadline, done.count(), due.count()};
  };
  if (has_idle_instance()) return refuse_if_late(terms_.demand.busy + load.duration, load.due);

  InstanceSeconds work = load.instances * load.duration;
  auto next = by_deadline_.begin();
  for (; next != by_deadline_.end() && next->first <= load.due; ++next) work += next->second.work;
  if (const Verdict late = refuse_if_late(finish(work, load), load.due)) return late;

  for (; next != by_deadline_.end(); ++next) {
    work += next->second.work;
    const Seconds done = finish(work, next->second.longest);
    if (const Verdict late = refuse_if_late(done, next->first)) return late;
  }
  return std::nullopt;
}

void Backlog::hold(const Load& load) {
  occupied_ += load.instances;
  Due& due = by_deadline_[load.due];
  due.work += load.instances * load.duration;
  if (load.duration > due.longest.duration) due.longest = load;
}

void Backlog::add(const Load& load) {
  added_ += load.instances;
  hold(load);
}

}  // namespace allot::policy
