// Whether what comes back is of any use.
#include <algorithm>

#include "base/format.h"
#include "db/allot/damaged_jobs.h"
#include "db/batches/job_records.h"
#include "db/reports/flow.h"
#include "db/reports/inspection.h"
#include "diagnose/findings/checks.h"
#include "observe/names.h"
#include "policy/health.h"
#include "project/batches/causes.h"

namespace allot::diagnose {
namespace {

Severity severity_of(const policy::Trouble& trouble) {
  return trouble.is_total ? Severity::error : Severity::warning;
}

void check_version(const Scene& scene, const std::string& name, std::span<const PastTask> tasks,
                   Findings& findings) {
  const auto add = [&](Kind kind, const std::optional<policy::Trouble>& trouble,
                       std::string_view what) {
    if (!trouble) return;
    const db::Attempt example =
        db::attempt_with_id(scene.connection, trouble->example.ending.result);
    findings.push_back({kind, "jobs", 0,
                        fmt::format("{} of the last {} {}. In {}, {}", trouble->bad, trouble->of,
                                    what, example.name, project::cause_of(example)),
                        severity_of(*trouble),
                        example.exit_status == exit_status::download_failed
                            ? "See that download_url in config.xml leads to the download folder."
                            : "",
                        "hosts=failing"});
  };
  add(Kind::version_failing, policy::too_many_errors(tasks),
      fmt::format("tasks of {} have failed", name));
  add(Kind::results_invalid, policy::too_many_invalid(tasks),
      fmt::format("checked results of {} were invalid", name));
}

void check_disputes(const Scene& scene, const App& app, std::span<const PastTask> tasks,
                    Findings& findings) {
  const auto trouble = policy::too_many_disputes(tasks);
  const auto job = trouble ? db::job_record(scene.connection, trouble->example.job) : std::nullopt;
  if (!trouble || !job) return;
  findings.push_back({Kind::results_invalid, "jobs", 0,
                      fmt::format("{} of the last {} jobs of {}, such as {}, have three or more "
                                  "results of which no two agree",
                                  trouble->bad, trouble->of, app.name, job->name),
                      Severity::warning});
}

void check_jobs(const Scene& scene, const App& app, std::span<const PastTask> tasks,
                Findings& findings) {
  const auto trouble = policy::too_many_failed_jobs(tasks);
  const auto job = trouble ? db::job_record(scene.connection, trouble->example.job) : std::nullopt;
  if (!trouble || !job) return;
  const auto batch =
      db::batch_with_id(scene.connection, db::batch_of_job(scene.connection, job->id));
  findings.push_back(
      {Kind::jobs_failing, "jobs", 0,
       fmt::format("{} of the last {} jobs of {} have failed. In {}, {}", trouble->bad, trouble->of,
                   app.name, job->name, project::reason_of(*job)),
       severity_of(*trouble),
       fmt::format("`allot logs {}` shows what happened. When that is mended, `allot retry {}` "
                   "runs {} again.",
                   job->name, batch ? batch->title() : job->name, batch ? "them" : "it"),
       batch ? fmt::format("batch={}", batch->id) : ""});
}

}  // namespace

// What a version did is no longer held against the project once it has been replaced.
void check_results(const Scene& scene, Findings& findings) {
  std::set<HostId> suspects;
  for (const auto& [id, app] : scene.catalog.apps) {
    std::vector<PastTask> current;
    std::map<VersionId, std::vector<PastTask>> by_version;
    for (const PastTask& task :
         db::latest_tasks(scene.connection, id, later(scene.now, -one_day))) {
      if (policy::is_error(task.ending) || policy::is_invalid(task.ending))
        suspects.insert(task.host);
      if (!policy::has_current_version(task.ending, scene.catalog)) continue;
      current.push_back(task);
      by_version[task.ending.version].push_back(task);
    }
    for (const AppVersion& version : app.versions) {
      if (const auto tasks = by_version.find(version.id); tasks != by_version.end())
        check_version(scene, observe::version_name(app, version), tasks->second, findings);
    }
    check_disputes(scene, app, current, findings);
    check_jobs(scene, app, current, findings);
  }
  for (const auto& [batch, reason] : db::paused_batches(scene.connection)) {
    findings.push_back(
        {Kind::batch_paused, "jobs", 0,
         fmt::format("the batch {} is paused, because {}", batch.title(), reason), Severity::error,
         fmt::format(
             "When that is mended, `allot retry {0}` resumes it. `allot cancel {0}` gives it up.",
             batch.title()),
         fmt::format("batch={}", batch.id)});
  }
  if (const auto damaged =
          db::damaged_jobs(scene.connection, later(scene.now, -db::DamagedJobs::memory));
      damaged.jobs > 0) {
    findings.push_back(
        {Kind::job_damaged, "jobs", 0,
         fmt::format("{} failed unsent, for text that no client could read, such as {}: {}",
                     counted(static_cast<double>(damaged.jobs), "job"), damaged.example,
                     damaged.fault),
         Severity::warning});
  }
  check_hosts(scene, std::move(suspects), findings);
  // Hosts are not to be blocked for a program that works nowhere.
  if (std::ranges::any_of(findings, [](const Finding& it) {
        return it.is_error() &&
               (it.kind == Kind::version_failing || it.kind == Kind::results_invalid);
      })) {
    std::erase_if(findings, [](const Finding& it) { return it.kind == Kind::hosts_failing; });
  }
}

}  // namespace allot::diagnose
