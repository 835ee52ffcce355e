#include "daemons/life_cycle.h"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

#include "daemons/life_step.h"
#include "db/batches/pauses.h"
#include "db/core/lease.h"
#include "db/stock/sendable_row.h"
#include "project/files/disk.h"
#include "project/results/answers.h"

namespace allot::daemons {
namespace {

bool make_transitions(const StepContext& context) {
  return serve_needs(context, {}, {db::Need::transition});
}

bool align_paused_batches(const StepContext& context) {
  const QueueRules rules = db::queue_rules(context.connection, context.project.options.scheduling);
  bool found = false;
  for (const int batch : db::batches_to_align(context.connection))
    found = db::align_results(context.connection, batch, rules) || found;
  return found;
}

bool delete_files(const StepContext& context) {
  if (project::is_short_of_space(context.project))
    project::trim_failed_uploads(context.connection, context.project);
  return serve_needs(context, {}, {db::Need::deletion});
}

// The step holds each of its slots. So when the number of lanes changes, the old and the new never
// have the same job.
bool judge_and_assimilate(const StepContext& context, const db::Share& share) {
  std::deque<db::Lease> slots;
  for (int slot = share.index; slot < db::Share::slots; slot += share.of) {
    if (!slots.emplace_back(context.connection, db::lease_of_slot(share.app, slot))) return false;
  }
  return serve_needs(context, share, {db::Need::validation, db::Need::assimilation});
}

bool has_jobs(const StepContext& context, const db::Share& share) {
  return std::ranges::any_of(
      std::array{db::Need::validation, db::Need::assimilation}, [&](db::Need need) {
        return !db::jobs_in_need(context.connection, need, share, context.now, 2).empty();
      });
}

std::vector<Lane> life_cycle_lanes(const StepContext& context) {
  const db::Backlog backlog = db::read_backlog(context.connection, context.now);
  std::vector<Lane> lanes;
  if (backlog.transitions) lanes.push_back({"transitions", make_transitions});
  if (backlog.pauses) lanes.push_back({"pauses", align_paused_batches});
  for (db::Share share : backlog.apps) {
    bool is_spare = false;
    for (; share.index < share.of; ++share.index) {
      if (share.of > 1 && !has_jobs(context, share)) continue;
      lanes.push_back(
          {fmt::format("app_{}_{}", number(share.app), share.index),
           [share](const StepContext& step) { return judge_and_assimilate(step, share); },
           std::exchange(is_spare, true)});
    }
  }
  if (backlog.deletions || project::is_short_of_space(context.project))
    lanes.push_back({std::string(db::deletions_lane), delete_files});
  return lanes;
}

}  // namespace

constexpr Work life_cycle_work{"life_cycle", "the life cycle is held up",
                               [](const config::Project& project) {
                                 return project.options.life_cycle && daemons_may_run(project);
                               },
                               life_cycle_lanes};

}  // namespace allot::daemons
