// The order in which one fill looks at the jobs on offer.
#pragma once

#include <functional>
#include <list>
#include <vector>

#include "model/plan.h"
#include "policy/dispatch/matching.h"
#include "policy/dispatch/planner.h"

namespace allot::policy {

// A place in one queue.
struct Cursor {
  const JobQueue* queue = nullptr;
  const App* app = nullptr;
  Appeal bucket_appeal;
  double share = 1;
  std::size_t next = 0;
  JobSearch search;
  bool assessed = false;

  [[nodiscard]] bool drained() const { return next == queue->jobs.size(); }

  // When drained, the job that stands in for those not yet known.
  [[nodiscard]] const SendableResult& job() const {
    return queue->jobs.empty() ? queue->example
                               : queue->jobs[std::min(next, queue->jobs.size() - 1)];
  }
};

// The most appealing job goes first. Among equals the streams take turns by their shares, and
// within a stream the jobs go by their places. An locality list counts only once the host has its
// file, or is being sent it.
class Lineup {
 public:
  explicit Lineup(const Planner& planner) : planner_(planner) {}

  void add(const Cursor& cursor) { cursors_.push_back(cursor); }
  void remove(const Cursor& cursor);

  // Removes those that come up and are not `usable`. Null when nothing is left. Valid until it is
  // removed.
  [[nodiscard]] Cursor* next(const std::function<bool(Cursor&)>& usable);

  // For fair shares: the most appealing job of each party, with the same removals. Those of apps
  // that the volunteer has not selected are left out while there are others.
  [[nodiscard]] std::vector<Cursor*> first_of_each_party(
      const std::function<bool(Cursor&)>& usable);

  [[nodiscard]] Appeal appeal_of(const Cursor& cursor) const;

 private:
  [[nodiscard]] bool is_active(const Cursor& cursor) const;
  [[nodiscard]] std::optional<Appeal> best_appeal() const;
  [[nodiscard]] std::int64_t stream_at(const Appeal& best, double& point) const;
  [[nodiscard]] bool stands_before(const Cursor& a, const Cursor& b) const;
  [[nodiscard]] Cursor* first_of(const Appeal& best, std::optional<std::int64_t> stream);

  const Planner& planner_;
  std::list<Cursor> cursors_;
};

}  // namespace allot::policy
