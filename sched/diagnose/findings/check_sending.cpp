// Whether requests are served, and queued jobs can go out.
#include "base/format.h"
#include "db/batches/batches.h"
#include "db/batches/job_records.h"
#include "db/reports/flow.h"
#include "db/reports/history.h"
#include "db/reports/inspection.h"
#include "db/reports/stored_reports.h"
#include "diagnose/findings/checks.h"
#include "diagnose/holdups.h"
#include "diagnose/trials/offers.h"
#include "rpc/jobs/job_cache.h"

namespace allot::diagnose {
namespace {

constexpr std::size_t most_sorts_of_job = 8;
constexpr std::size_t hosts_offered_a_job = 12;
constexpr Seconds time_to_attach{600};

void check_for_versions(const Scene& scene, Findings& findings) {
  std::vector<AppId> runnable;
  for (const auto& [id, app] : scene.catalog.apps) {
    if (!std::ranges::all_of(app.versions, &AppVersion::deprecated)) runnable.push_back(id);
  }
  for (const auto& [name, unsent] : db::unsent_tasks_of_others(scene.connection, runnable)) {
    const std::string has =
        fmt::format("the app {} has {}", name, counted(static_cast<double>(unsent), "unsent task"));
    if (const App* app = scene.catalog.app_named(name)) {
      findings.push_back(
          {Kind::no_version, "database", 0,
           has + (app->versions.empty() ? " and no version"
                                        : " and no version that is not deprecated")});
    } else {
      findings.push_back({Kind::no_version, "database", 0, has + ", and is deprecated",
                          Severity::warning, "Cancel its jobs."});
    }
  }
}

void check_for_hosts(const Scene& scene, TimePoint queued, Findings& findings) {
  const Seconds interval = scene.project.options.next_rpc_delay;
  const Seconds silence = interval > Seconds{} ? std::max(time_to_attach, 3 * interval) : one_day;
  if (scene.now - queued < time_to_attach ||
      db::has_host_called(scene.connection, later(scene.now, -silence)))
    return;
  findings.push_back({Kind::no_hosts, "hosts", 0,
                      fmt::format("jobs have waited for {}, and no host has called in the last {}",
                                  short_time(scene.now - queued), short_time(silence)),
                      Severity::warning, "", "hosts="});
}

// Nothing if some host would take the job, now or once it has room.
std::optional<Finding> lack_of_takers(const Scene& scene, const SendableResult& job,
                                      const App& app) {
  const Answers answers = offer_to_hosts(scene.connection, job, Changes({}, scene.project),
                                         {.hosts = hosts_offered_a_job, .until_taken = true});
  if (answers.empty() || std::ranges::any_of(std::views::values(answers), &HostGroup::will_take_it))
    return std::nullopt;
  const auto& [reason, most] = commonest(answers);
  const int tried = hosts_in(answers);
  // Others take its jobs, such as the few hosts that have some GPU.
  const bool is_sample =
      db::latest_hosts(scene.connection, hosts_offered_a_job + 1).size() > hosts_offered_a_job;
  if (reason == "sending_off" || reason == "server_disk" || scene.project.code_sign_key.empty() ||
      (is_sample && db::has_task_in_progress(scene.connection, app.id))) {
    return std::nullopt;
  }
  const std::string name = db::job_name(scene.connection, job.workunit);
  const auto batch = db::batch_with_id(scene.connection, job.batch);
  return Finding{
      Kind::no_host_fits,
      "jobs",
      0,
      fmt::format(
          "jobs of {} such as {} cannot go out: of {}, none would take it. Host {} would get {}",
          app.name, name, counted(tried, "recent host"), number(most.example), most.outcome),
      is_sample ? Severity::warning : Severity::error,
      cure_for_refusal(reason, batch ? batch->title() : name, app.name, name),
      batch ? fmt::format("batch={}", batch->id) : "hosts=&reason=" + reason};
}

}  // namespace

void check_requests(const Scene& scene, Findings& findings) {
  constexpr Seconds time_of_a_passing_failure{20};
  const auto failure = db::stored_report(scene.connection, db::failure_report);
  if (!failure) return;
  const Seconds age = scene.now - failure->time;
  if (age > Seconds{3600}) return;
  const bool has_served = db::has_host_called(scene.connection, later(failure->time, Seconds{-1}));
  if (has_served && age > time_of_a_passing_failure) return;
  findings.push_back(
      {Kind::requests_failing, "database", 0,
       fmt::format("a request failed at {}{}: {}", utc_time(failure->time),
                   has_served ? "" : ", and none has been served since", failure->body),
       has_served ? Severity::warning : Severity::error});
}

// The jobs of a bucket fare alike, so its first stands for all. A backup copy need not go out.
void check_queues(const Scene& scene, Findings& findings) {
  check_for_versions(scene, findings);
  const auto queued = db::queued_since(scene.connection);
  if (!queued) return;
  check_for_hosts(scene, *queued, findings);

  rpc::JobCache cache(0);
  cache.refresh(scene.connection, scene.project.options.scheduling);
  std::set<std::pair<AppId, int>> told;
  for (const JobQueue& queue : cache.queues() | std::views::take(most_sorts_of_job)) {
    const App* app = scene.catalog.app(queue.example.app);
    if (queue.jobs.empty() || app == nullptr ||
        std::ranges::all_of(app->versions, &AppVersion::deprecated))
      continue;
    const auto needed = std::ranges::find_if_not(queue.jobs, [&](const SendableResult& job) {
      return std::ranges::any_of(db::job_records(scene.connection, {&job.workunit, 1}),
                                 &db::JobRecord::has_backup);
    });
    if (needed == queue.jobs.end()) continue;
    const SendableResult& job = *needed;
    if (told.contains({app->id, job.batch})) continue;
    if (auto finding = lack_of_takers(scene, job, *app)) {
      findings.push_back(std::move(*finding));
      told.emplace(app->id, job.batch);
    }
  }
}

}  // namespace allot::diagnose
