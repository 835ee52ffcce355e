#include "daemons/periodic_tasks.h"

#include "db/allot/dedicated_hosts.h"
#include "db/allot/holdings.h"
#include "db/allot/outcomes.h"
#include "db/allot/queue.h"
#include "db/allot/runtimes.h"
#include "db/core/schema.h"
#include "db/stock/catalog.h"
#include "db/stock/sendable_row.h"
#include "db/stock/stale_jobs.h"
#include "project/catalog.h"
#include "project/jobs/staging.h"

namespace allot::daemons {
namespace {

// What a running feeder would miss, or do a second time, is left to it.
void stand_in_for_feeder(db::Connection& connection, const config::Project& project,
                         db::Stretch stretch, TimePoint now) {
  db::retire_unneeded_results(connection, stretch);
  const Feeder& feeder = project.options.scheduling.feeder;
  if (feeder.enabled) return;
  if (feeder.stale_after > Seconds{})
    db::release_stale_classes(connection, stretch, later(now, -feeder.stale_after), now);
  std::error_code not_ours;
  fs::remove(project.directory / "reread_db", not_ours);
}

void scale_credit(db::Connection& connection, const config::Project& project, DutiesDone& done) {
  db::follow_stock_resets(connection);
  const Catalog catalog = project::read_catalog(connection, project);
  for (const auto& [id, app] : catalog.apps) {
    const auto scales = policy::credit_scales(app);
    if (!scales) continue;
    db::store_credit_scales(connection, id, scales->reference, scales->by_version);
    done.credit_scales.emplace(app.name, *scales);
  }
}

}  // namespace

DutiesDone run_duties(db::Connection& connection, const config::Project& project, TimePoint now) {
  const auto is_due = [&](std::string_view duty, double period) {
    return db::take_turn(connection, duty, now, Seconds{period});
  };
  const auto daemons_may_run = [&] { return !fs::exists(project.directory / "stop_daemons"); };

  DutiesDone done;
  if (is_due("reconcile_queue", 5)) {
    const db::Stretch stretch =
        db::reconcile_queue(connection, db::queue_rules(connection, project.options.scheduling));
    if (daemons_may_run()) stand_in_for_feeder(connection, project, stretch, now);
  }
  if (is_due("sweep_runtimes", 5)) {
    db::sweep_runtimes(connection);
    db::sweep_holdings(connection);
    if (!project.reservations) db::forget_good_policy(connection);
  }
  if (is_due("sweep_batches", 5)) {
    db::sweep_outcomes(connection, now);
    project::sweep_staging(connection, project);
  }
  if (is_due("survey_cpus", 3600)) db::survey_cpu_speeds(connection);
  if (daemons_may_run() && is_due("scale_credit", 600)) scale_credit(connection, project, done);
  return done;
}

}  // namespace allot::daemons
