#include "api/watching.h"

#include <climits>

#include "api/limits.h"
#include "base/clock.h"
#include "db/allot/backlog.h"
#include "db/batches/overview.h"
#include "diagnose/holdups.h"
#include "project/files/disk.h"
#include "project/jobs/quorum_outlook.h"
#include "project/results/answers.h"
#include "project/submitters/rights.h"

namespace allot::api {
namespace {

Json overview_of(const Desk& desk, const db::Batch& batch) {
  const db::BatchOverview at = db::batch_overview(desk.connection, batch.id,
                                                  desk.project.options.life_cycle, current_time());
  const auto left = at.time_left();
  return {{"name", desk.requester.own_name(batch.title())},
          {"identity", db::identity_of_batch(desk.connection, batch.id)},
          {"jobs", at.jobs},
          {"done", at.done},
          {"failed", at.failed},
          {"cancelled", at.cancelled},
          {"running", at.running},
          {"waiting", at.waiting()},
          {"unknown", at.unknown},
          {"purged", at.purged},
          {"unfinished", at.jobs - at.ended()},
          {"paused", at.pause.has_value()},
          {"pause_reason", at.pause ? Json(desk.retold(*at.pause)) : Json()},
          {"jobs_per_second", at.rate},
          {"eta_seconds", left ? Json(std::llround(left->count())) : Json()}};
}

// What holds the batch up until somebody acts, each with its cure. This is quick.
Json hindrances_of(const Desk& desk, const db::Batch& batch) {
  Json found = Json::array();
  if (fs::exists(desk.project.directory / "stop_daemons"))
    found.push_back("No job can end while the project has the file stop_daemons.");
  if (const auto held = db::postponed_jobs(desk.connection, batch.id); held.jobs > 0)
    found.push_back(desk.retold("Postponed: " + held.example));
  if (const auto obstacle = project::quorum_obstacle(desk.connection, desk.project, batch.id))
    found.push_back(desk.retold(*obstacle));
  if (project::is_short_of_space(desk.project))
    found.push_back(project::shortage_text(desk.project));
  return found;
}

db::Batch batch_of(const Desk& desk, const Call& call) {
  return project::batch_named(desk.connection, desk.requester, call.names.at(0));
}

}  // namespace

Json show_account(const Desk& desk, const Call& /*call*/) {
  const db::Submitter& submitter = desk.submitter();
  return {{"email", submitter.email},
          {"apps", project::apps_of(desk.connection, submitter)},
          {"disk_quota", std::llround(submitter.disk_quota)},
          {"disk_used", std::llround(db::disk_use(desk.connection, submitter.id))}};
}

Json list_batches(const Desk& desk, const Call& call) {
  const std::size_t limit = call.whole("limit", 20, 1, most_batches_in_a_page);
  std::vector<db::Batch> batches =
      db::newest_batches_of(desk.connection, desk.submitter().id, desk.requester.prefix(),
                            static_cast<int>(call.whole("after", INT_MAX, 0, INT_MAX)), limit + 1);
  Json page{{"batches", Json::array()}, {"next", nullptr}};
  if (batches.size() > limit) {
    batches.pop_back();
    page["next"] = std::to_string(batches.back().id);
  }
  for (const db::Batch& batch : batches) page["batches"].push_back(overview_of(desk, batch));
  return page;
}

Json show_batch(const Desk& desk, const Call& call) {
  return overview_of(desk, batch_of(desk, call));
}

Json show_progress(const Desk& desk, const Call& call) {
  const db::Batch batch = batch_of(desk, call);
  Json json = overview_of(desk, batch);
  const bool has_ended = json["unfinished"] <= 0;
  // The stock daemons end jobs without telling us, and may soon purge them.
  if (has_ended && !desk.project.options.life_cycle)
    db::record_batch_outcome(desk.connection, batch.id, current_time());
  json["hindrances"] = has_ended ? Json::array() : hindrances_of(desk, batch);
  if (!desk.requester.submitter)
    json["results_folder"] = project::results_folder(desk.project, batch.name).string();
  return json;
}

Json explain_batch(const Desk& desk, const Call& call) {
  const db::Batch batch = batch_of(desk, call);
  const bool is_admin = !desk.requester.submitter;
  const diagnose::Effort effort{
      .hosts = call.whole("hosts", 20, 1, is_admin ? INT_MAX : most_hosts_for_a_submitter),
      .names_hosts = is_admin};
  Json json = overview_of(desk, batch);
  Json groups = Json::array();
  for (const diagnose::Holdup& holdup :
       diagnose::holdups_of(desk.connection, desk.project, batch, effort)) {
    groups.push_back({{"reason", holdup.reason},
                      {"jobs", holdup.jobs},
                      {"example", desk.requester.own_name(holdup.example)},
                      {"host", holdup.host != HostId{} ? Json(number(holdup.host)) : Json()},
                      {"why", desk.retold(holdup.why)},
                      {"cure", desk.retold(holdup.cure)}});
  }
  json["hindrances"] = groups.empty() ? Json::array() : hindrances_of(desk, batch);
  json["groups"] = std::move(groups);
  return json;
}

}  // namespace allot::api
