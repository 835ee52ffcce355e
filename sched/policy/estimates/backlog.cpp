#include "policy/estimates/backlog.h"

#include <algorithm>
#include <cmath>

namespace allot::policy {
namespace {

constexpr Instances sliver{1e-6};
constexpr double deviations_of_the_queue = 2;
constexpr double deviations_of_one_task = 2;

}  // namespace

bool Backlog::has_idle_instance() const {
  // The client's word is checked against our records, which hold what a lost reply carried.
  const bool client_says_so = terms_.demand.instances - added_ > sliver;
  return occupied_ < sliver || (client_says_so && terms_.instances - occupied_ > sliver);
}

void Backlog::Work::add(const Load& load) {
  const InstanceSeconds work = load.instances * load.duration;
  add(Work{work, std::pow(work.value * load.spread, 2)});
}

void Backlog::Work::add(const Work& other) {
  mean += other.mean;
  variance += other.variance;
}

// The last task starts at the latest when the others, spread evenly, have made room for it. Their
// luck evens out, and its own does not.
Seconds Backlog::finish(const Work& until_then, const Load& last) const {
  const Instances ours = terms_.instances * std::max(terms_.share, 1e-6);
  const InstanceSeconds own = last.instances * last.duration;
  const Seconds running = std::max(last.duration, own / ours);
  const Seconds luck =
      InstanceSeconds{std::sqrt(until_then.variance)} / ours * deviations_of_the_queue +
      running * last.spread * deviations_of_one_task;
  // Unless there are other projects, the tasks that keep the host busy are those counted here.
  const Seconds counted =
      terms_.share < 1 ? Seconds{} : std::min(held_, until_then.mean - own) / ours;
  return std::max(Seconds{}, terms_.demand.busy - counted) + (until_then.mean - own) / ours +
         running + luck + terms_.margin;
}

Verdict Backlog::check(const Load& load) const {
  const auto refuse_if_late = [](Seconds done, Seconds due) -> Verdict {
    if (done <= due) return std::nullopt;
    return Refusal{Reason::deadline, done.count(), due.count()};
  };
  if (has_idle_instance()) {
    const double luck = load.may_gamble ? 1 + load.spread : 1;
    return refuse_if_late(terms_.demand.busy + load.alone / luck, load.due);
  }

  Work work;
  work.add(load);
  auto next = by_deadline_.begin();
  for (; next != by_deadline_.end() && next->first <= load.due; ++next) work.add(next->second.work);
  if (const Verdict late = refuse_if_late(finish(work, load), load.due)) return late;

  const bool fills_the_instances =
      terms_.limits_jumps && work.mean > terms_.instances * load.duration * 1.01;
  for (; next != by_deadline_.end(); ++next) {
    work.add(next->second.work);
    const Seconds done = finish(work, next->second.longest);
    if (const Verdict late = refuse_if_late(done, next->first)) return late;
  }
  // The client takes tasks in order of arrival, and lets one jump the queue only by running it at
  // high priority. Where that shuts out no other project, one task for each instance may do so.
  return terms_.share < 1 || fills_the_instances ? refuse_if_late(finish(work, load), load.due)
                                                 : std::nullopt;
}

void Backlog::hold(const Load& load) {
  held_ += load.instances * load.duration;
  queue(load);
}

void Backlog::queue(const Load& load) {
  occupied_ += load.instances;
  Due& due = by_deadline_[load.due];
  due.work.add(load);
  if (load.duration > due.longest.duration) due.longest = load;
}

void Backlog::add(const Load& load) {
  added_ += load.instances;
  queue(load);
}

}  // namespace allot::policy
