#include "daemons/life_step.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "base/clock.h"
#include "base/text.h"
#include "daemons/life_commit.h"
#include "db/batches/batches.h"
#include "db/core/lease.h"
#include "db/stock/life_cycle.h"
#include "project/files/disk.h"
#include "project/results/answers.h"
#include "project/results/examiner.h"
#include "project/results/outputs.h"

namespace allot::daemons {
namespace {

using Workunits = std::vector<Workunit>;
using Steady = std::chrono::steady_clock;

// Their hosts are locked together, and those hosts' requests are put off meanwhile.
constexpr std::size_t jobs_per_commit = 128;

// Fewer are taken in their order.
constexpr std::size_t jobs_of_a_backlog = 32;

// No group is begun after a step has taken this long, and no job after its group has.
constexpr std::chrono::seconds step_time{1};

// Slow scripts leave a step time for a few jobs, or for one. Both ends get their share of those.
void alternate_ends(Workunits& workunits) {
  if (std::random_device()() % 2 == 0) std::ranges::reverse(workunits);
  for (auto at = workunits.begin() + 1; at != workunits.end(); ++at)
    std::reverse(at, workunits.end());
}

bool has_scripts(const Handling& handling) {
  return handling.comparison == Comparison::script || handling.has_checker ||
         handling.has_assimilator;
}

bool awaits_deletion(const Workunit& workunit) {
  return workunit.deletion == Stage::ready ||
         std::ranges::count(workunit.results, Stage::ready, &Result::deletion) > 0;
}

class Step {
 public:
  Step(const StepContext& context, const db::Share& share)
      : context_(context),
        connection_(context.connection),
        project_(context.project),
        share_(share),
        writer_(context.project) {}

  bool serve(std::initializer_list<db::Need> needs) {
    const Steady::time_point end = Steady::now() + step_time;
    bool found = false;
    for (bool again = true; again && is_before(end);) {
      again = false;
      for (const db::Need need : needs) again = serve_some(need) || again;
      found = found || again;
    }
    if (found && !is_before(end) && !context_.interrupted())
      db::note_progress(connection_, *needs.begin(), share_.app, slowest_, current_time());
    return found;
  }

 private:
  [[nodiscard]] bool is_before(Steady::time_point end) const {
    return Steady::now() < end && !context_.interrupted();
  }

  bool serve_some(db::Need need) {
    const std::vector<WorkunitId> ids =
        db::jobs_in_need(connection_, need, share_, context_.now, jobs_per_commit);
    if (ids.empty() || context_.interrupted()) return false;
    if (need == db::Need::transition && commit_unread(ids)) return true;

    Workunits jobs = read_readable(ids);
    if (jobs.size() >= jobs_of_a_backlog) alternate_ends(jobs);
    if (need == db::Need::deletion) {
      delete_files(jobs);
      return true;
    }
    apps_ = db::load_app_terms(connection_);
    if (!share_.may_run_scripts && has_scripts(apps_[share_.app].handling)) return false;
    jobs = advance(need, std::move(jobs));
    if (need == db::Need::transition) return true;
    if (need == db::Need::validation) {
      std::erase_if(jobs, [](const Workunit& job) { return job.assimilation != Stage::ready; });
      jobs = advance(db::Need::assimilation, std::move(jobs));
    }
    std::erase_if(jobs, std::not_fn(awaits_deletion));
    if (jobs.empty()) return true;
    if (const db::Lease lease(connection_, db::deletions_lane); lease) delete_files(jobs);
    return true;
  }

  // A transition has no slow work, so its jobs are first read under their locks.
  bool commit_unread(const std::vector<WorkunitId>& ids) {
    std::vector<Pending> group;
    group.reserve(ids.size());
    for (const WorkunitId id : ids) group.push_back({{.id = id}});
    try {
      commit_jobs(context_, writer_, group, db::Need::transition);
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  // Files and scripts are dealt with first, while nothing is locked. Each need has a time of its
  // own, so that a slow validator does not starve the assimilator.
  Workunits advance(db::Need need, Workunits jobs) {
    std::vector<Pending> group;
    each_in_time(jobs, [&](Workunit& job) {
      auto change = prepare(need, job);
      group.push_back({std::move(job), std::move(change)});
    });
    // A group that fails is halved, until the job that is to blame stands alone.
    Workunits committed;
    for (std::vector<std::span<const Pending>> parts{group}; !parts.empty();) {
      const std::span<const Pending> part = parts.back();
      parts.pop_back();
      const auto commit_part = [&] {
        std::ranges::move(commit(part, need), std::back_inserter(committed));
      };
      if (part.size() == 1) attempt(part.front().seen, commit_part);
      if (part.size() <= 1) continue;
      try {
        commit_part();
      } catch (const std::exception&) {
        if (context_.interrupted()) break;
        parts.insert(parts.end(), {part.subspan(part.size() / 2), part.first(part.size() / 2)});
      }
    }
    return committed;
  }

  Workunits commit(std::span<const Pending> group, db::Need need) {
    // The first makes the file system write out the others too.
    for (const fs::path& folder : unsynced_) project::sync_folder(folder);
    unsynced_.clear();
    return commit_jobs(context_, writer_, group, need);
  }

  // A second deletion does no harm, so this needs no locks.
  void delete_files(Workunits& jobs) {
    Workunits deleted;
    std::vector<WorkunitId> ids;
    each_in_time(jobs, [&](Workunit& job) {
      project::delete_files(project_, job);
      ids.push_back(job.id);
      deleted.push_back(std::move(job));
    });
    if (deleted.empty()) return;
    try {
      db::note_deleted_files(connection_, deleted);
      db::end_postponement(connection_, ids);
    } catch (const db::Error&) {
      for (const Workunit& job : deleted)
        attempt(job, [&] { db::note_deleted_files(connection_, {&job, 1}); });
    }
  }

  void each_in_time(Workunits& jobs, const std::function<void(Workunit&)>& work) {
    const Steady::time_point end = Steady::now() + step_time;
    for (Workunit& job : jobs) {
      if (!is_before(end)) break;
      attempt(job, [&] {
        const Steady::time_point start = Steady::now();
        work(job);
        slowest_ = std::max<Seconds>(slowest_, Steady::now() - start);
      });
    }
  }

  Workunits read_readable(const std::vector<WorkunitId>& ids) {
    try {
      return db::read_workunits(connection_, ids);
    } catch (const db::Error& error) {
      if (error.is_outage()) throw;
    }
    Workunits found;
    for (const WorkunitId id : ids) {
      attempt({.id = id}, [&] {
        std::ranges::move(db::read_workunits(connection_, {&id, 1}), std::back_inserter(found));
      });
    }
    return found;
  }

  // Each job of a group may have to wait for a lock, which must not hold up the server's end.
  void attempt(const Workunit& workunit, const std::function<void()>& action) {
    if (context_.interrupted()) return;
    try {
      action();
    } catch (const std::exception& error) {
      const auto* from_database = dynamic_cast<const db::Error*>(&error);
      if (from_database != nullptr && from_database->is_outage()) throw;
      if ((from_database != nullptr && from_database->is_conflict()) || context_.interrupted())
        return;
      db::postpone(connection_, workunit.id, valid_utf8(error.what()), context_.now,
                   dynamic_cast<const project::NoRoom*>(&error) != nullptr);
      log_job(context_.log, workunit, fmt::format("is postponed: {}", error.what()), Level::warn);
    }
  }

  decltype(Pending::change) prepare(db::Need need, const Workunit& seen) {
    if (need == db::Need::transition) return {};
    const AppTerms& app = apps_[seen.app];
    const project::Scripts scripts = scripts_for(seen);
    if (need == db::Need::assimilation) {
      return [kept = project::assimilate(connection_, seen, app.handling, scripts, unsynced_)](
                 Workunit& workunit, CreditRows&) {
        workunit.assimilation = Stage::done;
        workunit.kept = kept;
      };
    }
    const policy::Examiner examiner =
        project::examiner_for(connection_, seen, app.handling, scripts);
    const policy::Voting voting{project_.options.scheduling.one_copy_per_user,
                                app.replicates_adaptively};
    return [this, &app, judgement = policy::judge(seen, examiner, voting)](Workunit& workunit,
                                                                           CreditRows& rows) {
      policy::enforce(judgement, workunit, rows, app, project_.options.scheduling.daily_quota,
                      context_.now);
    };
  }

  project::Scripts scripts_for(const Workunit& workunit) {
    const auto [batch, is_new] = batch_names_.try_emplace(workunit.batch);
    if (is_new) batch->second = db::batch_name(connection_, workunit.batch);
    return {project_, apps_[workunit.app].name, workunit.name, batch->second, context_.interrupted};
  }

  const StepContext& context_;
  db::Connection& connection_;
  const config::Project& project_;
  db::Share share_;
  Seconds slowest_{};
  project::ResultWriter writer_;
  Apps apps_;
  std::set<fs::path> unsynced_;
  std::map<int, std::string> batch_names_;
};

}  // namespace

bool serve_needs(const StepContext& context, const db::Share& share,
                 std::initializer_list<db::Need> needs) {
  return Step(context, share).serve(needs);
}

}  // namespace allot::daemons
