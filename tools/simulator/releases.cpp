#include "simulator/releases.h"

#include <algorithm>
#include <set>

#include "policy/rollouts/review.h"
#include "policy/versions/catalog.h"
#include "simulator/world.h"

namespace allot::simulator {
namespace {

constexpr int fault_of_the_version = 1;
constexpr int fault_of_the_host = 2;

}  // namespace

Releases::Releases(const Scenario& scenario, Rules rules, std::size_t hosts)
    : scenario_(scenario), rules_(rules) {
  for (const AppSpec& app : scenario.apps) {
    for (const VersionSpec& version : app.versions)
      has_rollouts_ = has_rollouts_ || version.rollout.is_partial();
  }
  for (std::int64_t id = 1; records_.size() < hosts; ++id)
    records_.push_back({HostId{id}, UserId{id}});
}

void Releases::advance(Catalog& catalog, Seconds age) {
  const std::size_t before = released_.size();
  std::int64_t id = 0;
  for (auto& [app_id, app] : catalog.apps) {
    for (const VersionSpec& spec :
         scenario_.apps[static_cast<std::size_t>(number(app_id) - 1)].versions) {
      ++id;
      if (spec.release > age || !released_.emplace(VersionId{id}, &spec).second) continue;
      Rollout rollout = rules_ == Rules::allot ? spec.rollout : Rollout{};
      rollout.began = rollout.since = later(epoch, age);
      app.versions.push_back({.id = VersionId{id},
                              .app = app_id,
                              .number = spec.number,
                              .platform = platform,
                              .plan_class = spec.plan_class,
                              .rollout = rollout});
      is_counting_ = is_counting_ || spec.rollout.is_partial();
    }
    review(app, later(epoch, age));
  }
  if (released_.size() > before || has_rollouts_) policy::complete(catalog, std::nullopt);
}

void Releases::review(App& app, TimePoint now) const {
  std::set<int> numbers;
  for (const AppVersion& version : app.versions) {
    const Rollout& rollout = version.rollout;
    if (rollout.automatic && rollout.is_partial() && !rollout.is_halted())
      numbers.insert(version.number);
  }
  for (const int version_number : numbers) {
    const policy::Review found = policy::review_rollout(app, version_number, records_, now);
    for (AppVersion& version : app.versions) {
      if (version.number == version_number)
        version.rollout = found.applied_to(version.rollout, now);
    }
  }
}

int Releases::note_sent(HostId host, const HostSpec& spec, const HeldTask& task, policy::Rng& rng) {
  if (has_rollouts_) {
    auto& tasks = records_[static_cast<std::size_t>(number(host) - 1)].tasks;
    entries_[task.job.result] = tasks.size();
    tasks.push_back({task.version, task.sent});
  }
  if (spec.failures > 0 && policy::happens(spec.failures, rng)) return fault_of_the_host;
  const double failures = spec_of(task.version).failures;
  return failures > 0 && policy::happens(failures, rng) ? fault_of_the_version : 0;
}

void Releases::note_ending(HostId host, const Ending& ending) {
  const auto entry = entries_.extract(ending.result);
  if (!entry || !exit_status::tells_of_the_run(ending.exit_status)) return;
  records_[static_cast<std::size_t>(number(host) - 1)].tasks[entry.mapped()].fate =
      ending.outcome == Outcome::success ? TrackRecord::Fate::valid : TrackRecord::Fate::error;
  if (!is_counting_) return;
  ++ended_;
  if (ending.exit_status == fault_of_the_version && spec_of(ending.version).rollout.is_partial())
    ++lost_;
}

Metrics Releases::metrics(const Catalog& catalog) const {
  if (!has_rollouts_) return {};
  double halted = 0;
  double reach = 1;
  for (const auto& [id, app] : catalog.apps) {
    for (const AppVersion& version : app.versions) {
      if (!spec_of(version.id).rollout.is_partial()) continue;
      halted += version.rollout.is_halted() ? 1 : 0;
      reach = std::min(reach, version.rollout.share_in_force() / Rollout::whole);
    }
  }
  return {{"lost_to_release", "Tasks lost to the new version", lost_ / std::max(1.0, ended_)},
          {"rollouts_halted", "Roll-outs halted", halted, Metric::Form::count},
          {"release_share", "Its share at the end", reach, Metric::Form::share, false}};
}

}  // namespace allot::simulator
