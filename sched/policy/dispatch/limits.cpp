#include "policy/dispatch/limits.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_set>

#include "policy/estimates/measurement.h"
#include "policy/hosts/quota.h"
#include "policy/versions/catalog.h"
#include "policy/versions/usage.h"

namespace allot::policy {
namespace {

// Keeps one request from holding the database for long, whatever the settings allow.
constexpr double most_in_a_reply = 10'000;

void tighten(Room& room, Reason reason, double limit, double used) {
  if (limit > 0 && limit - used < room.tasks) room = {limit - used, {reason, limit, used}};
}

template <class Map>
typename Map::mapped_type value_or_default(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

}  // namespace

Limits::Limits(const Snapshot& snapshot, HostAppVersions& host_versions, int sent_to_account)
    : snapshot_(snapshot),
      host_versions_(host_versions),
      in_account_(snapshot.held_by_new_account.value_or(0) + sent_to_account) {
  const Settings& settings = snapshot.settings;
  double processors = usable_cpus(snapshot);
  for (const Gpu& gpu : snapshot.request.host.gpus) {
    processors += 1.0 * settings.gpu_multiplier * gpu.count;
  }
  if (settings.non_cpu_intensive) processors = 1;
  const double configured = settings.tasks_per_reply * processors;
  reply_limit_ = configured > 0 ? std::min(configured, most_in_a_reply) : most_in_a_reply;

  std::unordered_set<std::string_view> counted;
  for (const HeldTask& task : snapshot.held) {
    counted.insert(task.name);
    count(task.job.app, resource_running(snapshot, task));
    ++by_version_[host_version_key(task.job.app, task.version)];
  }
  if (!snapshot.request.tasks) return;
  for (const ListedTask& task : *snapshot.request.tasks) {
    if (!counted.contains(task.name)) count_listed(task);
  }
}

void Limits::count(AppId app, Resource resource) {
  for (Count* count : {&all_, &by_app_[app]}) {
    ++count->total;
    ++count->on[resource];
  }
}

void Limits::count_listed(const ListedTask& task) {
  const Request& request = snapshot_.request;
  if (task.version) {
    const DeclaredVersion& version = request.versions[*task.version];
    const App* app = snapshot_.catalog.app_named(version.app);
    count(app != nullptr ? app->id : AppId{}, version.resource.value_or(cpu_resource));
  } else {
    const GpuUse card{.processor = processor_named_by(task.plan_class)};
    count(AppId{}, find_card(card, request.host).value_or(cpu_resource));
  }
}

void Limits::apply(const InProgressLimits& limits, const Count& count, Resource resource,
                   Room& room) const {
  const TaskLimit& limit = resource == cpu_resource ? limits.cpu : limits.gpu;
  const double scale = limit.per_processor ? instance_count(snapshot_, resource) : 1;
  tighten(room, Reason::in_progress_limit, limits.total.tasks, count.total);
  tighten(room, Reason::in_progress_limit, limit.tasks * scale,
          value_or_default(count.on, resource));
}

Room Limits::room_in_reply() const {
  Room room;
  tighten(room, Reason::reply_limit, reply_limit_, in_reply_);
  return room;
}

Room Limits::room_on(Resource resource) const {
  Room room = room_in_reply();
  tighten(room, Reason::user_task_limit, snapshot_.preferences.max_jobs, all_.total);
  apply(snapshot_.settings.in_progress, all_, resource, room);
  // The admin has named a dedicated host, so it is no invention.
  if (snapshot_.held_by_new_account && !snapshot_.dedicated)
    tighten(room, Reason::new_account_limit, snapshot_.settings.new_account_tasks, in_account_);
  return room;
}

Room Limits::room_for(const Candidate& candidate) const {
  const App& app = *candidate.app;
  const Resource resource = candidate.usage.resource;
  Room room = room_on(resource);

  if (app.non_cpu_intensive) {
    tighten(room, Reason::in_progress_limit, 1, value_or_default(by_app_, app.id).total);
  }
  const auto& by_name = snapshot_.settings.in_progress_by_app;
  if (const auto limits = by_name.find(app.name); limits != by_name.end()) {
    apply(limits->second, value_or_default(by_app_, app.id), resource, room);
  }
  const HostAppVersion host_version = value_or_default(host_versions_, candidate.key());
  if (const auto limit = daily_limit(host_version, resource, snapshot_)) {
    tighten(room, Reason::daily_quota, *limit, host_version.sent_today);
  }
  // A computer that runs the version well does not suffer for the account's others.
  if (snapshot_.wait_for_failures > Seconds{} && host_version.consecutive_valid == 0 &&
      !snapshot_.dedicated) {
    room = {0, {Reason::account_failures, snapshot_.wait_for_failures.count()}};
  }
  if (candidate.weak_card) {  // Enough to keep the cards busy, and none waiting to be spoilt.
    const double at_once = instance_count(snapshot_, resource) / candidate.usage.gpus.value;
    tighten(room, Reason::weak_card_limit, std::ceil(at_once), in_progress(candidate));
  }
  // From two tasks for each instance, halving with each further failure, down to a single one.
  if (const int excess = candidate.failures - failures_that_throttle;
      excess >= 0 && snapshot_.settings.throttle_failures) {
    const double limit = std::floor(std::ldexp(2.0 * instance_count(snapshot_, resource), -excess));
    tighten(room, Reason::failure_limit, std::max(1.0, limit), in_progress(candidate));
  }
  return room;
}

int Limits::in_progress_on(Resource resource) const { return value_or_default(all_.on, resource); }

int Limits::in_progress(const Candidate& candidate) const {
  return value_or_default(by_version_, candidate.key());
}

void Limits::add(const Task& task, const Candidate& candidate) {
  ++in_reply_;
  HostAppVersion& host_version = standing_for(host_versions_, candidate.key(), snapshot_.settings);
  if (task.resent) return;
  ++host_version.sent_today;
  ++in_account_;
  ++by_version_[candidate.key()];
  count(candidate.app->id, candidate.usage.resource);
}

}  // namespace allot::policy
