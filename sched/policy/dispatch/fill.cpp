#include "policy/dispatch/fill.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "policy/dispatch/fair_shares.h"
#include "policy/dispatch/holders.h"
#include "policy/dispatch/lineup.h"
#include "policy/versions/redundancy.h"
#include "policy/versions/usage.h"

namespace allot::policy {
namespace {

// A queue whose known jobs ran out while the request was still open.
struct Drained {
  Cursor cursor;
  Appeal appeal;
  std::size_t tasks_before = 0;  // How many the plan had then.
};

// The job to look at next.
struct Turn {
  Cursor* cursor = nullptr;
  int brief = 0;  // The host's tasks that its pacing leaves out.
};

// A party's first job, as the host would get it.
struct Bid {
  Turn turn;
  Task task;
};

class Filler {
 public:
  Filler(Planner& planner, const Supply& supply, Resource resource, bool unasked)
      : planner_(planner),
        snapshot_(planner.snapshot()),
        supply_(supply),
        unasked_(unasked),
        fill_{resource},
        lineup_(planner) {
    if (snapshot_.fleet_use != nullptr && !unasked)
      shares_ = std::make_unique<FairShares>(planner, resource);
  }

  Fill run() && {
    open_cursors();
    Verdict full = planner_.limits().room_on(fill_.resource).verdict();
    while (is_open() && !full) {
      const auto usable = [&](Cursor& next) { return next.assessed || assess(next); };
      const auto [cursor, brief] =
          shares_ ? by_share(lineup_.first_of_each_party(usable)) : Turn{lineup_.next(usable)};
      if (cursor != nullptr) step(*cursor, brief);
      full = paced_ ? paced_ : planner_.limits().room_on(fill_.resource).verdict();
      if (cursor == nullptr) break;
    }
    // A party whose known jobs ran out has lost a turn, whoever was paced after that.
    if (!paced_ || shares_) propose_searches();
    fill_.left = wanted();
    if (wanted().open()) fill_.stopped_by = full ? *full : what_stopped_it();
    return std::move(fill_);
  }

 private:
  [[nodiscard]] const Demand& wanted() const { return planner_.wanted(fill_.resource); }
  [[nodiscard]] bool is_open() const { return unasked_ || wanted().open(); }

  // With many buckets, an app's versions are assessed only once its turn has come.
  void open_cursors() {
    constexpr std::size_t few_buckets = 8;
    for (const JobQueue& queue : supply_.queues) {
      const App* app = snapshot_.catalog.app(queue.example.app);
      if (app == nullptr || (queue.jobs.empty() && !queue.more) ||
          (unasked_ && !app->non_cpu_intensive))
        continue;
      Cursor cursor{&queue, app, appeal_of_bucket(queue.easiest, *app, snapshot_),
                    share_of(queue.example, snapshot_)};
      const bool can_wait =
          supply_.queues.size() > few_buckets && cursor.share > 0 && queue.example.size_class < 0;
      if (can_wait || assess(cursor)) lineup_.add(cursor);
    }
  }

  // Returns whether the host could take a job of the bucket.
  bool assess(Cursor& cursor) {
    const JobQueue& queue = *cursor.queue;
    cursor.assessed = true;
    const Offer offer =
        cursor.share > 0 ? planner_.offer_bucket(queue, fill_.resource) : Refusal{Reason::withheld};
    if (const auto* task = std::get_if<Task>(&offer)) {
      cursor.bucket_appeal =
          appeal_of_bucket(*task, planner_.plan().candidates[task->candidate], snapshot_);
      return true;
    }
    if (queue.file != FileKey{}) return false;
    // Quote the figures of a real job, not those of the easiest one imaginable.
    const Offer real = cursor.share > 0 ? planner_.offer(queue.example, fill_.resource) : offer;
    skip(*cursor.app, std::get<Refusal>(std::holds_alternative<Refusal>(real) ? real : offer));
    return false;
  }

  // A job that cannot go is passed first, so that the draw is among jobs that can.
  Turn by_share(const std::vector<Cursor*>& firsts) {
    for (Cursor* cursor : firsts) {
      if (cursor->drained() ? !can_search(*cursor) : is_taken(cursor->job())) return {cursor};
    }
    std::vector<Bid> bids;
    std::vector<Cursor*> paced;
    for (Cursor* cursor : firsts) {
      Offer offer = preview({cursor});
      if (auto* task = std::get_if<Task>(&offer)) {
        bids.push_back({{cursor}, std::move(*task)});
      } else if (std::get<Refusal>(offer).reason == Reason::batch_paced) {
        paced.push_back(cursor);
      } else {
        return {cursor};
      }
    }
    if (!paced.empty()) bids = beside_paced(std::move(bids), paced);
    if (bids.empty()) return {paced.empty() ? nullptr : paced.front()};

    std::vector<Turn> turns;
    std::vector<Task> offers;
    for (const Bid& bid : bids) {
      const auto is_before = [&](const Bid& other) {
        return planner_.outranks(other.task, bid.task);
      };
      if (std::ranges::any_of(bids, is_before)) continue;
      turns.push_back(bid.turn);
      offers.push_back(bid.task);
    }
    const auto choice = shares_->choose(offers);
    if (const auto* index = std::get_if<std::size_t>(&choice)) return turns[*index];
    paced_ = std::get<Refusal>(choice);
    return {};
  }

  // A paced job ends the fill whether or not it would win, or its party alone would pay for the
  // pacing. Only refills go on. They keep every CPU from falling idle, so a job that is paced only
  // on their account stays in the draw, or it would never start.
  std::vector<Bid> beside_paced(std::vector<Bid> bids, const std::vector<Cursor*>& paced) {
    const auto is_lasting = [&](const Bid& bid) { return !shares_->is_refill(bid.task); };
    int brief = 0;
    for (const Bid& bid : bids)
      brief += is_lasting(bid) ? 0 : shares_->tasks_of(bid.task.job.batch);
    std::vector<Bid> freed;
    for (Cursor* cursor : paced) {
      Offer offer = preview({cursor, brief});
      if (auto* task = std::get_if<Task>(&offer))
        freed.push_back({{cursor, brief}, std::move(*task)});
    }
    if (freed.size() < paced.size()) std::erase_if(bids, is_lasting);
    std::ranges::move(freed, std::back_inserter(bids));
    return bids;
  }

  Offer preview(Turn turn) {
    return planner_.preview(supply_.claims.pinned(turn.cursor->job()), fill_.resource, turn.brief);
  }

  [[nodiscard]] bool is_taken(const SendableResult& job) const {
    return supply_.claims.taken.contains(job.result) || planner_.has_sent(job.result);
  }

  [[nodiscard]] bool can_search(const Cursor& cursor) const {
    return cursor.queue->more && !supply_.searched.contains({fill_.resource, cursor.queue->bucket});
  }

  void step(Cursor& cursor, int brief) {
    const Appeal appeal = lineup_.appeal_of(cursor);
    const bool too_late = snapshot_.settings.in_passes && !appeal.selected && has_sent_selected_;
    if (cursor.drained() || too_late) {
      if (!too_late) keep_for_search(cursor, appeal);
      lineup_.remove(cursor);
      return;
    }
    const SendableResult job = supply_.claims.pinned(cursor.job());
    ++cursor.next;
    if (is_taken(job)) return;

    Offer offer =
        has_copy(job) ? Refusal{Reason::has_copy} : planner_.offer(job, fill_.resource, brief);
    if (auto* task = std::get_if<Task>(&offer)) {
      task->local = planner_.has_file(cursor.queue->file);
      planner_.send(*task);
      least_appeal_sent_ = std::min(least_appeal_sent_.value_or(appeal), appeal);
      has_sent_selected_ = has_sent_selected_ || appeal.selected;
      return;
    }
    const auto& refusal = std::get<Refusal>(offer);
    // Later jobs would fill the buffer in its place, and this one could then never start soon.
    if (refusal.reason == Reason::batch_paced) paced_ = refusal;
    if (cursor.queue->file == FileKey{}) skip(*cursor.app, refusal);
    learn(cursor.search, job, refusal);
    if (refusal.reason == Reason::too_slow_for_batch)
      cursor.search.passed_batches.insert(job.batch);
    if (closes_the_bucket(refusal, cursor.next) || !bucket_fits(cursor)) lineup_.remove(cursor);
  }

  [[nodiscard]] bool has_copy(const SendableResult& job) const {
    return planner_.has_sent(job.workunit) || has_had_its_turn(job, supply_.claims, snapshot_);
  }

  [[nodiscard]] bool bucket_fits(const Cursor& cursor) {
    return std::holds_alternative<Task>(planner_.offer_bucket(*cursor.queue, fill_.resource));
  }

  void skip(const App& app, const Refusal& refusal) {
    const auto same = std::ranges::find_if(fill_.skips, [&](const Skip& skip) {
      return skip.app == &app && skip.refusal.reason == refusal.reason;
    });
    if (same != fill_.skips.end()) {
      ++same->count;
    } else {
      fill_.skips.push_back({&app, refusal});
    }
  }

  // Narrows a search, so that it does not bring back more of what was just refused.
  static void learn(JobSearch& search, const SendableResult& job, const Refusal& refusal) {
    if (refusal.reason == Reason::deadline) {
      search.pace_below = std::min(search.pace_below, job.pace());
    } else if (refusal.reason == Reason::needs_64_bit) {
      search.max_memory = std::min(search.max_memory, Bytes{refusal.found});
    }
  }

  void keep_for_search(Cursor cursor, const Appeal& appeal) {
    if (!can_search(cursor)) return;
    cursor.search.count = tasks_wanted(cursor);
    drained_.push_back({cursor, appeal, planner_.plan().tasks.size()});
  }

  // How many jobs like the cursor's would meet what is left of the request.
  [[nodiscard]] std::size_t tasks_wanted(const Cursor& cursor) {
    const Offer offer = planner_.offer_bucket(*cursor.queue, fill_.resource);
    const auto* easiest = std::get_if<Task>(&offer);
    if (easiest == nullptr || !is_open()) return 0;
    if (unasked_) return 1;
    const Candidate& candidate = planner_.plan().candidates[easiest->candidate];
    const Instances each = candidate.usage.instances();
    const double size =
        easiest->job.estimate.value > 0 ? cursor.job().estimate / easiest->job.estimate : 1;
    const InstanceSeconds work = each * std::max(easiest->duration * size, Seconds{1e-3});
    const double count = std::ceil(std::max(wanted().seconds / work, wanted().instances / each));
    return static_cast<std::size_t>(std::min(count, planner_.limits().room_for(candidate).tasks));
  }

  // Whether the request was met by jobs that had a lesser claim, or that took the stream's turn.
  [[nodiscard]] bool is_overtaken(const Drained& drained) const {
    return (least_appeal_sent_ && drained.appeal > *least_appeal_sent_) ||
           (is_shared(snapshot_) && planner_.plan().tasks.size() > drained.tasks_before);
  }

  // A drained bucket is searched if the request is still open, or if it was overtaken.
  void propose_searches() {
    for (Drained& drained : drained_) {
      Cursor& cursor = drained.cursor;
      JobSearch& search = cursor.search;
      const bool overtaken = is_overtaken(drained);
      const bool out_of_time = least_appeal_sent_ && search.pace_below < JobSearch{}.pace_below;
      if (!overtaken) search.count = out_of_time ? 0 : tasks_wanted(cursor);
      if (search.count == 0) continue;

      search.bucket = cursor.queue->bucket;
      narrow_to_versions(search, *cursor.app);
      search.redundancy_class = redundancy_class(snapshot_.request.host, cursor.app->redundancy);
      search.max_disk = overtaken ? snapshot_.request.host.disk.free : planner_.disk_left();
      if (const double rate = snapshot_.request.host.download_rate; rate > 0) {
        search.max_bandwidth = rate;
      }
      search.taker = taker_for(cursor.queue->example, snapshot_);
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
      search.max_memory = std::min(search.max_memory, usable_memory(snapshot_));
  }

  // Once some tasks have gone out, an app that the host could never run is not what stopped it.
  [[nodiscard]] Refusal what_stopped_it() const {
    const auto closest = std::ranges::min_element(
        fill_.skips, {}, [](const Skip& skip) { return skip.refusal.reason; });
    if (closest == fill_.skips.end()) return {Reason::no_jobs};
    const bool never = closest->refusal.reason >= Reason::processor_unwanted;
    return (never && least_appeal_sent_) || closest->refusal.reason >= Reason::other_owner
               ? Refusal{Reason::no_jobs}
               : closest->refusal;
  }

  Planner& planner_;
  const Snapshot& snapshot_;
  const Supply& supply_;
  bool unasked_;
  Fill fill_;
  Lineup lineup_;
  std::unique_ptr<FairShares> shares_;
  std::vector<Drained> drained_;
  std::optional<Appeal> least_appeal_sent_;
  bool has_sent_selected_ = false;
  Verdict paced_;
};

}  // namespace

Fill fill(Planner& planner, const Supply& supply, Resource resource) {
  return Filler(planner, supply, resource, false).run();
}

Fill fill_unasked(Planner& planner, const Supply& supply, Resource resource) {
  return Filler(planner, supply, resource, true).run();
}

}  // namespace allot::policy
