#include "daemons/life_cycle.h"

#include <algorithm>
#include <array>
#include <deque>
#include <iterator>
#include <map>
#include <random>
#include <set>
#include <utility>

#include "base/clock.h"
#include "base/text.h"
#include "db/allot/backlog.h"
#include "db/batches/batches.h"
#include "db/batches/pauses.h"
#include "db/core/lease.h"
#include "db/stock/credit.h"
#include "db/stock/life_cycle.h"
#include "db/stock/sendable_row.h"
#include "policy/lifecycle/transition.h"
#include "project/accounts/limits.h"
#include "project/batches/causes.h"
#include "project/batches/pausing.h"
#include "project/files/disk.h"
#include "project/results/answers.h"
#include "project/results/examiner.h"
#include "project/results/outputs.h"
#include "project/results/templates.h"

namespace allot::daemons {
namespace {

// Their hosts are locked together, and the scheduler waits for those.
constexpr std::size_t jobs_per_commit = 32;

// No job is begun after a step has taken this long.
constexpr std::chrono::seconds step_time{1};

// What is to be done to a job once it is locked.
using Change = std::function<void(Workunit&, CreditRows&)>;

struct Pending {
  Workunit seen;
  Change change;
};

// Slow scripts leave a step time for a few jobs, or for one. Both ends get their share of those.
void alternate_ends(std::vector<Workunit>& workunits) {
  if (std::random_device()() % 2 == 0) std::ranges::reverse(workunits);
  for (auto at = workunits.begin() + 1; at != workunits.end(); ++at)
    std::reverse(at, workunits.end());
}

class Step {
 public:
  Step(const StepContext& context, const db::Share& share)
      : connection_(context.connection),
        project_(context.project),
        now_(context.now),
        log_(context.log),
        interrupted_(context.interrupted),
        share_(share),
        writer_(context.project) {}

  // Returns whether it found any job.
  bool serve(std::initializer_list<db::Need> needs) {
    bool found = false;
    for (bool again = true; again && has_time();) {
      again = false;
      for (const db::Need need : needs) again = serve_some(need) || again;
      found = found || again;
    }
    if (found && !has_time() && !interrupted_())
      db::note_progress(connection_, *needs.begin(), share_.app, slowest_, current_time());
    return found;
  }

 private:
  [[nodiscard]] bool has_time() const {
    return std::chrono::steady_clock::now() < end_ && !interrupted_();
  }

  // Files and scripts are dealt with first, while nothing is locked. Each need gets at least one
  // job, so that a slow validator does not starve the assimilator.
  bool serve_some(db::Need need) {
    const std::vector<WorkunitId> ids =
        db::jobs_in_need(connection_, need, share_, now_, jobs_per_commit);
    if (ids.empty() || interrupted_()) return false;
    apps_ = db::load_app_terms(connection_);
    std::vector<Pending> group;
    std::vector<Workunit> workunits = read_readable(ids);
    if (workunits.size() >= jobs_per_commit) alternate_ends(workunits);
    for (const Workunit& workunit : workunits) {
      attempt(workunit, [&] {
        const auto start = std::chrono::steady_clock::now();
        group.push_back({workunit, prepare(need, workunit)});
        slowest_ = std::max<Seconds>(slowest_, std::chrono::steady_clock::now() - start);
      });
      if (!has_time()) break;
    }
    try {
      commit(group, need);
    } catch (const std::exception&) {
      for (const Pending& one : group) attempt(one.seen, [&] { commit({&one, 1}, need); });
    }
    return true;
  }

  std::vector<Workunit> read_readable(const std::vector<WorkunitId>& ids) {
    try {
      return db::read_workunits(connection_, ids);
    } catch (const db::Error& error) {
      if (error.is_outage()) throw;
    }
    std::vector<Workunit> found;
    for (const WorkunitId id : ids) {
      attempt({.id = id}, [&] {
        std::ranges::move(db::read_workunits(connection_, {&id, 1}), std::back_inserter(found));
      });
    }
    return found;
  }

  void attempt(const Workunit& workunit, const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      const auto* from_database = dynamic_cast<const db::Error*>(&error);
      if (from_database != nullptr && from_database->is_outage()) throw;
      if ((from_database != nullptr && from_database->is_conflict()) || interrupted_()) return;
      db::postpone(connection_, workunit.id, valid_utf8(error.what()), now_,
                   dynamic_cast<const project::NoRoom*>(&error) != nullptr);
      log_job(workunit, fmt::format("is postponed: {}", error.what()), Level::warn);
    }
  }

  Change prepare(db::Need need, const Workunit& seen) {
    const AppTerms& app = apps_[seen.app];
    switch (need) {
      case db::Need::transition:
        break;
      case db::Need::validation: {
        const project::Scripts scripts = scripts_for(seen);
        const policy::Examiner examiner =
            project::examiner_for(connection_, seen, app.handling, scripts);
        const policy::Voting voting{project_.options.scheduling.one_copy_per_user,
                                    app.replicates_adaptively};
        return [this, app, judgement = policy::judge(seen, examiner, voting)](Workunit& workunit,
                                                                              CreditRows& rows) {
          policy::enforce(judgement, workunit, rows, app, project_.options.scheduling.daily_quota,
                          now_);
        };
      }
      case db::Need::assimilation:
        return [kept = project::assimilate(connection_, seen, app.handling, scripts_for(seen),
                                           unsynced_)](Workunit& workunit, CreditRows&) {
          workunit.assimilation = Stage::done;
          workunit.kept = kept;
        };
      case db::Need::deletion:
        project::delete_files(project_, seen);
        return [seen](Workunit& workunit, CreditRows&) { note_deleted(seen, workunit); };
    }
    return [](Workunit&, CreditRows&) {};
  }

  static void note_deleted(const Workunit& seen, Workunit& workunit) {
    if (seen.deletion == Stage::ready) workunit.deletion = Stage::done;
    for (std::size_t i = 0; i < std::min(seen.results.size(), workunit.results.size()); ++i) {
      if (seen.results[i].deletion == Stage::ready) workunit.results[i].deletion = Stage::done;
    }
  }

  void commit(std::span<const Pending> group, db::Need need) {
    if (group.empty()) return;
    // The first makes the file system write out the others too.
    for (const fs::path& folder : unsynced_) project::sync_folder(folder);
    unsynced_.clear();
    std::map<WorkunitId, const Change*> changes;
    std::vector<WorkunitId> ids;
    std::set<CreditRows::HostVersionKey> records;
    for (const auto& [seen, change] : group) {
      changes[seen.id] = &change;
      ids.push_back(seen.id);
      for (const Result& result : seen.results) {
        const bool is_judged = need == db::Need::validation;
        if (result.is_overdue(now_) || (is_judged && result.succeeded()) ||
            (result.has_program_failure() && (is_judged || seen.has_canonical_result()))) {
          records.insert(CreditRows::key(seen, result));
        }
      }
    }

    db::Transaction transaction(connection_);
    // A group that waited for one row would keep all its hosts from the scheduler.
    const CreditRows rows_before = db::lock_credit_rows(
        connection_, records, group.size() > 1 ? db::Locking::skip : db::Locking::wait);
    const std::vector<Workunit> before = db::lock_workunits(connection_, ids);
    CreditRows rows = rows_before;
    std::vector<Workunit> workunits = before;
    for (Workunit& workunit : workunits) {
      (*changes.at(workunit.id))(workunit, rows);
      policy::transition(workunit, rows, rules(), now_);
      write_new_results(workunit);
    }
    db::store_workunits(connection_, before, workunits);
    db::store_credit_rows(connection_, rows_before, rows);
    db::end_postponement(connection_, ids);
    std::set<int> batches;
    if (need == db::Need::assimilation) {
      db::record_answers(connection_, workunits);
      batches = db::record_outcomes(connection_, ids);
    }
    project::FailedTasks failed;
    failed.add_judged(before, workunits);
    failed.charge(connection_, project_.options.scheduling.account_limits, now_);
    transaction.commit();
    complete_batches(batches);
    if (need == db::Need::assimilation) pause_broken_batches(workunits);
    for (std::size_t i = 0; i < workunits.size(); ++i) log_changes(before[i], workunits[i]);
  }

  // If it fails, a periodic task makes up for it.
  void complete_batches(const std::set<int>& batches) {
    try {
      for (const int batch : batches) db::complete_if_ended(connection_, batch, now_);
    } catch (const db::Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  // If it fails, the batch's next failure makes up for it.
  void pause_broken_batches(const std::vector<Workunit>& ended) {
    std::set<int> batches;
    for (const Workunit& workunit : ended) {
      if (!workunit.has_canonical_result() && (workunit.error_mask & failure::cancelled) == 0)
        batches.insert(workunit.batch);
    }
    try {
      for (const int batch : batches) {
        if (const auto reason = project::pause_if_broken(connection_, batch))
          log_.line(Level::warn, "[life] batch {} is paused: {}", batch_names_[batch], *reason);
      }
    } catch (const db::Error&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void write_new_results(Workunit& workunit) {
    for (Result& result : workunit.results) {
      if (result.id != ResultId{}) continue;
      result.xml = writer_.write(
          project::OutputTemplate(project_.directory / workunit.output_template), result.name);
    }
  }

  [[nodiscard]] policy::TransitionRules rules() const {
    const config::Options& options = project_.options;
    return {options.scheduling.daily_quota, options.delete_delay, options.keep_redundancy_class,
            options.retry_priority, options.timeout_priority};
  }

  project::Scripts scripts_for(const Workunit& workunit) {
    const auto [batch, is_new] = batch_names_.try_emplace(workunit.batch);
    if (is_new) batch->second = db::batch_name(connection_, workunit.batch);
    return {project_, apps_[workunit.app].name, workunit.name, batch->second, interrupted_};
  }

  void log_changes(const Workunit& before, const Workunit& workunit) const {
    for (std::size_t i = 0; i < before.results.size(); ++i) {
      const Result& result = workunit.results[i];
      const auto about = [&](std::string_view what) {
        log_job(workunit, fmt::format("[RESULT#{} {}] on [HOST#{}] {}", number(result.id),
                                      result.name, number(result.host), what));
      };
      if (before.results[i].is_overdue(now_)) about("missed its deadline");
      if (result.validation == Validation::invalid &&
          before.results[i].validation != Validation::invalid) {
        about(result.outcome == Outcome::validate_error ? "lacks an output, or failed its check"
                                                        : "disagrees with the answer");
      }
    }
    if (workunit.error_mask != 0 && before.error_mask == 0)
      log_job(workunit, "has failed: " + project::describe_failures(workunit.error_mask));
    if (workunit.has_canonical_result() && !before.has_canonical_result()) {
      log_job(workunit, fmt::format("has its answer in [RESULT#{}], for {:.4g} credit",
                                    number(workunit.canonical), workunit.credit));
    }
  }

  void log_job(const Workunit& workunit, std::string_view what, Level level = Level::info) const {
    log_.line(level, "[life] [WU#{} {}] {}", number(workunit.id), workunit.name, what);
  }

  db::Connection& connection_;
  const config::Project& project_;
  TimePoint now_;
  const Log& log_;
  project::Interrupted interrupted_;
  db::Share share_;
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + step_time;
  Seconds slowest_{};
  project::ResultWriter writer_;
  Apps apps_;
  std::set<fs::path> unsynced_;
  std::map<int, std::string> batch_names_;
};

bool make_transitions(const StepContext& context) {
  return Step(context, {}).serve({db::Need::transition});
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
  return Step(context, {}).serve({db::Need::deletion});
}

// The step holds each of its slots. So when the number of lanes changes, the old and the new never
// have the same job.
bool judge_and_assimilate(const StepContext& context, const db::Share& share) {
  std::deque<db::Lease> slots;
  for (int slot = share.index; slot < db::Share::slots; slot += share.of) {
    if (!slots.emplace_back(context.connection, db::lease_of_slot(share.app, slot))) return false;
  }
  return Step(context, share).serve({db::Need::validation, db::Need::assimilation});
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
  for (const auto& [app, count] : backlog.apps) {
    bool is_spare = false;
    for (db::Share share{app, 0, count}; share.index < count; ++share.index) {
      if (count > 1 && !has_jobs(context, share)) continue;
      lanes.push_back(
          {fmt::format("app_{}_{}", number(app), share.index),
           [share](const StepContext& step) { return judge_and_assimilate(step, share); },
           std::exchange(is_spare, true)});
    }
  }
  if (backlog.deletions || project::is_short_of_space(context.project))
    lanes.push_back({"deletions", delete_files});
  return lanes;
}

}  // namespace

constexpr Work life_cycle_work{"life_cycle", "the life cycle is held up",
                               [](const config::Project& project) {
                                 return project.options.life_cycle && daemons_may_run(project);
                               },
                               life_cycle_lanes};

}  // namespace allot::daemons
