#include "policy/fill.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "policy/usage.h"

namespace allot::policy {
namespace {

// A place in one kind's queue.
struct Cursor {
  const JobQueue* queue = nullptr;
  const App* app = nullptr;
  bool chosen_by_user = true;
  std::size_t next = 0;
  JobSearch search;

  [[nodiscard]] bool drained() const { return next == queue->jobs.size(); }

  // When drained, the job that stands in for those not yet known.
  [[nodiscard]] const Job& job() const {
    return queue->jobs.empty() ? queue->example
                               : queue->jobs[std::min(next, queue->jobs.size() - 1)];
  }

  // Lower goes first. A beta app is a step ahead, because few hosts take its jobs.
  [[nodiscard]] auto urgency() const {
    return std::tuple(!chosen_by_user, -std::int64_t{job().priority} - (app->beta ? 1 : 0));
  }
  [[nodiscard]] auto order() const { return std::tuple(urgency(), job().result); }
};

using Urgency = decltype(Cursor{}.urgency());

class Filler {
 public:
  Filler(Planner& planner, const Supply& supply, Resource resource)
      : planner_(planner), situation_(planner.situation()), supply_(supply), fill_{resource} {}

  Fill run() && {
    open_cursors();
    Verdict full = planner_.limits().room_on(fill_.resource).verdict();
    while (!open_.empty() && wanted().open() && !full) {
      step(std::ranges::min_element(open_, {}, &Cursor::order));
      full = planner_.limits().room_on(fill_.resource).verdict();
    }
    propose_searches();
    fill_.left = wanted();
    if (wanted().open()) fill_.stopped_by = full ? *full : what_stopped_it();
    return std::move(fill_);
  }

 private:
  [[nodiscard]] const Demand& wanted() const { return planner_.wanted(fill_.resource); }

  void open_cursors() {
    const auto& selected = situation_.preferences.apps;
    for (const JobQueue& queue : supply_.queues) {
      const App* app = situation_.catalog.app(queue.example.app);
      if (app == nullptr || (queue.jobs.empty() && !queue.more)) continue;
      const Cursor cursor{&queue, app, selected.empty() || selected.contains(app->id)};
      const Offer offer = planner_.offer_kind(queue, fill_.resource);
      if (std::holds_alternative<Task>(offer)) {
        open_.push_back(cursor);
        continue;
      }
      // Quote the figures of a real job, not those of the easiest one imaginable.
      const Offer real = planner_.offer(queue.example, fill_.resource);
      skip(cursor, std::get<Refusal>(std::holds_alternative<Refusal>(real) ? real : offer));
    }
  }

  void step(std::vector<Cursor>::iterator cursor) {
    if (cursor->drained()) {
      keep_for_search(*cursor);
      open_.erase(cursor);
      return;
    }
    Job job = cursor->job();
    const Urgency urgency = cursor->urgency();
    ++cursor->next;
    if (supply_.claims.taken.contains(job.result)) return;
    const auto& pins = supply_.claims.homogeneous_versions;
    if (const auto pin = pins.find(job.workunit); pin != pins.end()) {
      job.homogeneous_version = pin->second;
    }

    const Offer offer =
        has_copy(job) ? Refusal{Reason::has_copy} : planner_.offer(job, fill_.resource);
    if (const auto* task = std::get_if<Task>(&offer)) {
      planner_.send(*task);
      least_urgent_sent_ = urgency;
      return;
    }
    const auto& refusal = std::get<Refusal>(offer);
    skip(*cursor, refusal);
    learn(cursor->search, job, refusal);
    if (!kind_fits(*cursor)) open_.erase(cursor);
  }

  [[nodiscard]] bool has_copy(const Job& job) const {
    const Settings& settings = situation_.settings;
    const auto [first, last] = supply_.claims.holders.equal_range(job.workunit);
    return planner_.has_sent(job.workunit) || std::any_of(first, last, [&](const auto& entry) {
             return (settings.one_copy_per_user && entry.second.user == situation_.user) ||
                    (settings.one_copy_per_host && entry.second.host == situation_.host.id);
           });
  }

  [[nodiscard]] bool kind_fits(const Cursor& cursor) {
    return std::holds_alternative<Task>(planner_.offer_kind(*cursor.queue, fill_.resource));
  }

  void skip(const Cursor& cursor, const Refusal& refusal) {
    const auto same = std::ranges::find_if(fill_.skips, [&](const Skip& skip) {
      return skip.app == cursor.app && skip.refusal.reason == refusal.reason;
    });
    if (same != fill_.skips.end()) {
      ++same->count;
    } else {
      fill_.skips.push_back({cursor.app, refusal});
    }
  }

  // Narrows a search, so that it does not bring back more of what was just refused.
  static void learn(JobSearch& search, const Job& job, const Refusal& refusal) {
    if (refusal.reason == Reason::deadline) {
      search.pace_below = std::min(search.pace_below, job.pace());
    } else if (refusal.reason == Reason::needs_64_bit) {
      search.max_memory = std::min(search.max_memory, Bytes{refusal.found});
    }
  }

  void keep_for_search(Cursor cursor) {
    if (!cursor.queue->more || supply_.searched.contains({fill_.resource, cursor.queue->kind}))
      return;
    cursor.search.count = tasks_wanted(cursor);
    drained_.push_back(cursor);
  }

  // How many jobs like the cursor's would meet what is left of the request.
  [[nodiscard]] std::size_t tasks_wanted(const Cursor& cursor) {
    const Offer offer = planner_.offer_kind(*cursor.queue, fill_.resource);
    const auto* easiest = std::get_if<Task>(&offer);
    if (easiest == nullptr || !wanted().open()) return 0;
    const Candidate& candidate = planner_.plan().candidates[easiest->candidate];
    const Instances each = candidate.usage.instances();
    const double size =
        easiest->job.estimate.value > 0 ? cursor.job().estimate / easiest->job.estimate : 1;
    const InstanceSeconds work = each * std::max(easiest->duration * size, Seconds{1e-3});
    const double count = std::ceil(std::max(wanted().seconds / work, wanted().instances / each));
    return static_cast<std::size_t>(std::min(count, planner_.limits().room_for(candidate).tasks));
  }

  // A drained kind is searched if the request is still open, or if less urgent jobs met it.
  void propose_searches() {
    const Settings& settings = situation_.settings;
    for (Cursor& cursor : drained_) {
      JobSearch& search = cursor.search;
      const bool overtaken = least_urgent_sent_ && cursor.urgency() < *least_urgent_sent_;
      const bool out_of_time = least_urgent_sent_ && search.pace_below < JobSearch{}.pace_below;
      if (!overtaken) search.count = out_of_time ? 0 : tasks_wanted(cursor);
      if (search.count == 0) continue;

      search.kind = cursor.queue->kind;
      narrow_to_versions(search, *cursor.app);
      search.max_disk = overtaken ? situation_.request.host.disk.free : planner_.disk_left();
      if (const double rate = situation_.request.host.download_rate; rate > 0) {
        search.max_bandwidth = rate;
      }
      if (settings.one_copy_per_user) search.no_copy_with_user = situation_.user;
      if (settings.one_copy_per_host) search.no_copy_on_host = situation_.host.id;
      fill_.searches.push_back(search);
    }
  }

  void narrow_to_versions(JobSearch& search, const App& app) {
    bool class_sets_memory = false;
    for (const Candidate& candidate : planner_.plan().candidates) {
      if (candidate.app != &app || candidate.refusal || candidate.usage.resource != fill_.resource)
        continue;
      class_sets_memory = class_sets_memory || candidate.usage.memory.value > 0;
      search.ranges.push_back(candidate.jobs());
    }
    if (!class_sets_memory)
      search.max_memory = std::min(search.max_memory, usable_memory(situation_));
  }

  // Once some tasks have gone out, an app that the host could never run is not what stopped it.
  [[nodiscard]] Refusal what_stopped_it() const {
    const auto closest = std::ranges::min_element(
        fill_.skips, {}, [](const Skip& skip) { return skip.refusal.reason; });
    if (closest == fill_.skips.end()) return {Reason::no_jobs};
    const bool never = closest->refusal.reason >= Reason::processor_unwanted;
    return never && least_urgent_sent_ ? Refusal{Reason::no_jobs} : closest->refusal;
  }

  Planner& planner_;
  const Situation& situation_;
  const Supply& supply_;
  Fill fill_;
  std::vector<Cursor> open_;
  std::vector<Cursor> drained_;
  std::optional<Urgency> least_urgent_sent_;
};

}  // namespace

Fill fill(Planner& planner, const Supply& supply, Resource resource) {
  return Filler(planner, supply, resource).run();
}

}  // namespace allot::policy
