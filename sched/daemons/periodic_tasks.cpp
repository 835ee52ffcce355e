#include "daemons/periodic_tasks.h"

#include <array>

#include "base/format.h"
#include "db/allot/allowances.h"
#include "db/allot/damaged_jobs.h"
#include "db/allot/dedicated_hosts.h"
#include "db/allot/fleet_use.h"
#include "db/allot/frontier.h"
#include "db/allot/holdings.h"
#include "db/allot/queue.h"
#include "db/allot/runtimes.h"
#include "db/batches/outcomes.h"
#include "db/batches/outlooks.h"
#include "db/batches/purging.h"
#include "db/core/schema.h"
#include "db/reports/counters.h"
#include "db/reports/history.h"
#include "db/stock/catalog.h"
#include "db/stock/sendable_row.h"
#include "db/stock/stale_jobs.h"
#include "diagnose/reports.h"
#include "policy/lifecycle/credit_scales.h"
#include "project/accounts/limits.h"
#include "project/apps/rollouts.h"
#include "project/batches/finishing.h"
#include "project/catalog.h"
#include "project/housekeeping/leftovers.h"
#include "project/jobs/staging.h"
#include "project/master_file.h"
#include "project/reservations/silent_hosts.h"
#include "project/submitters/file_store.h"
#include "project/submitters/quota.h"

namespace allot::daemons {
namespace {

// What a running feeder would miss, or do a second time, is left to it.
void stand_in_for_feeder(const StepContext& step, db::Stretch stretch) {
  db::retire_unneeded_results(step.connection, stretch);
  const Feeder& feeder = step.project.options.scheduling.feeder;
  if (feeder.enabled) return;
  if (feeder.stale_after > Seconds{})
    db::release_stale_classes(step.connection, stretch, later(step.now, -feeder.stale_after),
                              step.now);
  std::error_code not_ours;
  fs::remove(step.project.directory / "reread_db", not_ours);
}

void reconcile_queue(const StepContext& step) {
  const db::Stretch stretch = db::reconcile_queue(
      step.connection, db::queue_rules(step.connection, step.project.options.scheduling));
  if (daemons_may_run(step.project)) stand_in_for_feeder(step, stretch);
}

void sweep_runtimes(const StepContext& step) {
  db::sweep_runtimes(step.connection);
  db::sweep_holdings(step.connection);
  db::sweep_frontiers(step.connection);
  if (!step.project.reservations) db::forget_good_policy(step.connection);
}

void sweep_batches(const StepContext& step) {
  db::sweep_outcomes(step.connection, step.now);
  project::sweep_staging(step.connection, step.project);
}

void measure_shares(const StepContext& step) { db::measure_fleet_use(step.connection, step.now); }

bool has_fair_shares(const config::Project& project) {
  return db::wants_fair_shares(project.options.scheduling);
}

void finish_batches(const StepContext& step) {
  constexpr std::size_t most_batches = 20;
  for (const int batch : db::batches_to_look_at(step.connection, step.now, most_batches)) {
    db::Counters counters;
    for (const project::AddedBackup& backup :
         project::look_after(step.connection, step.project, batch, step.now)) {
      const std::string why(straggle_names.at(number(backup.why)));
      step.log.line(Level::info,
                    "[life] [WU#{} {}] gets a backup copy ({}): [HOST#{}] is not expected to "
                    "return it for {}",
                    number(backup.job), backup.job_name, why, number(backup.host),
                    short_time(backup.expected_in));
      ++counters[{db::Metric::backups, why}];
    }
    if (!counters.empty()) db::add_counters(step.connection, counters, step.now);
  }
}

bool finishes_batches(const config::Project& project) {
  return project.options.scheduling.finish_batches && daemons_may_run(project);
}

void survey_cpus(const StepContext& step) { db::survey_cpu_speeds(step.connection); }

void scale_credit(const StepContext& step) {
  db::follow_stock_resets(step.connection);
  const Catalog catalog = project::read_catalog(step.connection, step.project);
  LogBlock lines;
  for (const auto& [id, app] : catalog.apps) {
    const auto scales = policy::credit_scales(app);
    if (!scales) continue;
    db::store_credit_scales(step.connection, id, scales->reference, scales->by_version);
    for (const auto& [version, scale] : scales->by_version) {
      lines.add("[credit] {} AV#{}: scale {:g}, against a reference of {:g}", app.name,
                number(version), scale, scales->reference);
    }
  }
  if (step.project.options.log.has(&config::LogOptions::credit)) step.log.write(lines);
}

void sweep_history(const StepContext& step) {
  const TimePoint before = later(step.now, -std::min(step.project.options.history, 3650 * one_day));
  db::forget_deleted_hosts(step.connection);
  db::forget_damaged_jobs(step.connection, later(step.now, -db::DamagedJobs::memory));
  db::sweep_history(step.connection, before);
  db::sweep_counters(step.connection, before);
}

void read_queue_levels(const StepContext& step) {
  double unsent = 0;
  double in_progress = 0;
  const diagnose::Census census =
      diagnose::census_of(step.connection, step.project, diagnose::Age::recent);
  for (const auto& [app, depth] : census.queues) {
    unsent += static_cast<double>(depth.unsent);
    in_progress += static_cast<double>(depth.in_progress);
  }
  db::store_level(step.connection, db::Metric::unsent, unsent, step.now);
  db::store_level(step.connection, db::Metric::in_progress, in_progress, step.now);
}

void renew_findings(const StepContext& step) {
  diagnose::renew_findings(step.connection, step.project);
}

void renew_census(const StepContext& step) {
  diagnose::renew_census(step.connection, step.project);
}

void relieve_silent_hosts(const StepContext& step) {
  const Catalog catalog = project::read_catalog(step.connection, step.project);
  if (!catalog.dedicated_hosts) return;
  for (const auto& [host, tasks] :
       project::relieve_silent_hosts(step.connection, *catalog.dedicated_hosts, step.now)) {
    step.log.line(Level::warn,
                  "[reserve] [HOST#{}] has fallen silent, so its {} will run elsewhere",
                  number(host), counted(static_cast<double>(tasks), "task"));
  }
}

void tend_rollouts(const StepContext& step) {
  for (const std::string& line : project::tend_rollouts(step.connection, step.now))
    step.log.line(Level::info, "[rollout] {}", line);
}

void renew_versions(const StepContext& step) {
  diagnose::renew_versions(step.connection, step.project);
}

void review_accounts(const StepContext& step) {
  db::sweep_allowances(step.connection, step.now);
  for (const UserId user : project::review_new_accounts(step.connection, step.now))
    step.log.line(Level::info, "[account] [USER#{}] has proved itself, and is no longer new",
                  number(user));
}

void hold_to_quotas(const StepContext& step) {
  for (const int batch : project::pause_batches_past_quota(step.connection)) {
    step.log.line(Level::warn, "[life] batch {} is paused: its submitter is past the disk quota",
                  db::batch_name(step.connection, batch));
  }
}

void sweep_file_stores(const StepContext& step) { project::sweep_file_stores(step.project); }

void renew_master_file(const StepContext& step) { project::renew_master_file(step.project); }

project::Housekeeping housekeeping(const StepContext& step) {
  return {step.connection, step.project, step.now, step.interrupted};
}

void purge_jobs(const StepContext& step) {
  if (const std::size_t jobs = project::purge_jobs(housekeeping(step)); jobs > 0)
    step.log.line(Level::info, "[purge] purged {}", counted(static_cast<double>(jobs), "job"));
}

void remove_leftovers(const StepContext& step) {
  const project::Housekeeping chores = housekeeping(step);
  db::purge_messages(step.connection, later(step.now, -chores.retention()));
  const auto inputs = static_cast<double>(project::remove_unused_inputs(chores));
  const auto uploads = static_cast<double>(project::remove_stray_uploads(chores));
  if (inputs + uploads == 0) return;
  step.log.line(Level::info, "[purge] removed {} and {}", counted(inputs, "unused file"),
                counted(uploads, "stray upload"));
}

void note_break_in_purging(const StepContext& step) {
  project::note_break_in_purging(step.connection);
}

bool purges(const config::Project& project) {
  return project::purges(project) && daemons_may_run(project);
}

bool never_purges(const config::Project& project) { return !project::purges(project); }

bool has_reservations(const config::Project& project) { return project.reservations != nullptr; }

bool records_decisions(const config::Project& project) { return project.options.record_decisions; }

bool always(const config::Project& /*project*/) { return true; }

struct PeriodicTask {
  std::string_view name;  // Its due time is stored under it.
  Seconds period;
  void (*run)(const StepContext&);  // It must be bounded, unless it has a lane of its own.
  bool (*is_on)(const config::Project&) = always;
  std::string_view lane = "periodic";
};

constexpr std::array periodic_tasks{
    PeriodicTask{"reconcile_queue", Seconds{5}, reconcile_queue},
    PeriodicTask{"sweep_runtimes", Seconds{5}, sweep_runtimes},
    PeriodicTask{"sweep_batches", Seconds{5}, sweep_batches},
    PeriodicTask{"measure_shares", Seconds{5}, measure_shares, has_fair_shares, "shares"},
    PeriodicTask{"finish_batches", Seconds{3}, finish_batches, finishes_batches},
    PeriodicTask{"survey_cpus", Seconds{3600}, survey_cpus},
    PeriodicTask{"scale_credit", Seconds{600}, scale_credit, daemons_may_run},
    PeriodicTask{"sweep_history", Seconds{10}, sweep_history},
    PeriodicTask{"read_queue_levels", db::counter_period / 2, read_queue_levels, records_decisions,
                 "census"},
    PeriodicTask{"renew_census", Seconds{30}, renew_census, records_decisions, "census"},
    PeriodicTask{"renew_findings", diagnose::survey_period, renew_findings, always, "findings"},
    PeriodicTask{"renew_versions", Seconds{30}, renew_versions, records_decisions, "census"},
    PeriodicTask{"tend_rollouts", Seconds{10}, tend_rollouts, always, "rollouts"},
    PeriodicTask{"relieve_silent_hosts", Seconds{10}, relieve_silent_hosts, has_reservations},
    PeriodicTask{"review_accounts", Seconds{10}, review_accounts},
    PeriodicTask{"renew_master_file", Seconds{10}, renew_master_file},
    PeriodicTask{"hold_to_quotas", Seconds{30}, hold_to_quotas, always, "quotas"},
    PeriodicTask{"sweep_file_stores", Seconds{3600}, sweep_file_stores, always, "purge"},
    PeriodicTask{"purge_jobs", Seconds{5}, purge_jobs, purges, "purge"},
    PeriodicTask{"remove_leftovers", Seconds{3600}, remove_leftovers, purges, "purge"},
    PeriodicTask{"note_break_in_purging", Seconds{3600}, note_break_in_purging, never_purges},
};

std::vector<PeriodicTask> due_tasks(const StepContext& step) {
  const db::DueTimes times = db::read_due_times(step.connection);
  std::vector<PeriodicTask> due;
  for (const PeriodicTask& task : periodic_tasks) {
    const auto time = times.find(task.name);
    // A time further off than one period was written by a clock that has since been set back.
    const bool rests = time != times.end() && time->second > step.now &&
                       time->second <= later(step.now, task.period);
    if (!rests && task.is_on(step.project)) due.push_back(task);
  }
  return due;
}

// A task that fails is tried again in its next period.
bool run_due_tasks(const StepContext& step, std::string_view lane) {
  for (const PeriodicTask& task : due_tasks(step)) {
    if (task.lane != lane) continue;
    if (step.interrupted()) break;
    db::store_due_time(step.connection, task.name, later(step.now, task.period));
    task.run(step);
  }
  return false;
}

std::vector<Lane> periodic_lanes(const StepContext& context) {
  std::vector<Lane> lanes;
  for (const PeriodicTask& task : due_tasks(context)) {
    if (std::ranges::count(lanes, task.lane, &Lane::name) > 0) continue;
    lanes.push_back({std::string(task.lane), [lane = task.lane](const StepContext& step) {
                       return run_due_tasks(step, lane);
                     }});
  }
  return lanes;
}

}  // namespace

constexpr Work periodic_work{
    "periodic", "periodic duties failed",
    [](const config::Project& project) { return !fs::exists(project.directory / "stop_sched"); },
    periodic_lanes};

}  // namespace allot::daemons
