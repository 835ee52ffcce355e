// Whether jobs get through the life cycle, ours or the stock daemons'.
#include <array>

#include "base/format.h"
#include "db/allot/backlog.h"
#include "db/stock/life_cycle.h"
#include "diagnose/findings/checks.h"
#include "policy/health.h"

namespace allot::diagnose {
namespace {

constexpr std::array daemon_names{"transitioner", "validator", "assimilator", "file deleter"};

std::string cure_for_stage(const Scene& scene, db::Need need, const AppTerms& app) {
  if (!scene.project.options.life_cycle)
    return fmt::format("See that the stock {} runs, and read its log.",
                       daemon_names.at(number(need)));
  const Handling& scripts = app.handling;
  if (!scripts.has_checker && !scripts.has_assimilator && scripts.comparison != Comparison::script)
    return "See that the scheduler runs, and read scheduler.log.";
  return fmt::format(
      "One of the app's scripts hangs, or is slower than ever before. Read scripts.out, and "
      "replace the "
      "script with `allot app set {}`.",
      app.name);
}

void check_stage(const Scene& scene, db::Need need, AppId id, const AppTerms& app,
                 Findings& findings) {
  const Wait wait = db::wait_for(scene.connection, need, id, scene.now);
  const bool is_ours = scene.project.options.life_cycle;
  const policy::Motion motion = policy::motion_of(wait, is_ours, scene.now);
  if (motion == policy::Motion::moving) return;
  const bool is_stalled = motion == policy::Motion::stalled;
  findings.push_back(
      {Kind::stage_stalled, "jobs", 0,
       fmt::format("{}{}{}, such as {}, {} waited for the {} for up to {}",
                   wait.jobs == Wait::most_counted ? "at least " : "",
                   counted(static_cast<double>(wait.jobs), "job"),
                   app.name.empty() ? "" : " of " + app.name, wait.example,
                   wait.jobs == 1 ? "has" : "have", daemon_names.at(number(need)),
                   short_time(scene.now - wait.since)),
       is_stalled && need != db::Need::deletion ? Severity::error : Severity::warning,
       is_ours && !is_stalled ? "It works, and does not keep up. `allot app set APP "
                                "--parallel-scripts N` runs more scripts at once."
                              : cure_for_stage(scene, need, app)});
}

}  // namespace

void check_stages(const Scene& scene, Findings& findings) {
  if (fs::exists(scene.project.directory / "stop_daemons")) return;  // That is a finding already.
  if (const db::Postponed held = db::postponed_jobs(scene.connection);
      held.jobs > 0 && scene.project.options.life_cycle) {
    findings.push_back({Kind::jobs_postponed, "jobs", 0,
                        fmt::format("{} cannot end, such as {}",
                                    counted(static_cast<double>(held.jobs), "job"), held.example)});
  }
  check_stage(scene, db::Need::transition, {}, {}, findings);
  for (const auto& [id, app] : db::load_app_terms(scene.connection)) {
    if (scene.catalog.app(id) == nullptr) continue;
    check_stage(scene, db::Need::validation, id, app, findings);
    check_stage(scene, db::Need::assimilation, id, app, findings);
  }
  check_stage(scene, db::Need::deletion, {}, {}, findings);
}

}  // namespace allot::diagnose
