#include "policy/dispatch/matching.h"

#include <algorithm>
#include <cmath>

#include "policy/estimates/estimate.h"
#include "policy/reservations/access.h"
#include "policy/versions/redundancy.h"

namespace allot::policy {
namespace {

constexpr int for_a_held_file = 10;
constexpr int for_a_quick_host = 10;
constexpr double download_rate_for_overdue_jobs = 1e5;

bool is_selected(const App& app, const Snapshot& snapshot) {
  const Settings& settings = snapshot.settings;
  const auto& selected = snapshot.preferences.apps;
  return selected.empty() || selected.contains(app.id) ||
         (app.beta && settings.in_passes && !settings.distinct_beta_apps);
}

bool is_accelerated(const App& app, const SendableResult& job) {
  return job.needs_quick_host && app.size_classes > 0;
}

Verdict check_choices(const App& app, const SendableResult& job, const Snapshot& snapshot) {
  const ProjectPreferences& preferences = snapshot.preferences;
  if (!is_selected(app, snapshot) && !preferences.allow_other_apps)
    return Refusal{Reason::app_unselected};
  if (app.beta && !preferences.allow_beta) return Refusal{Reason::beta};
  for (const int keyword : job.keywords) {
    if (snapshot.keywords.no.contains(keyword) && !snapshot.keywords.yes.contains(keyword)) {
      return Refusal{Reason::keyword, 1.0 * keyword};
    }
  }
  return std::nullopt;
}

Verdict check_redundancy(const App& app, const SendableResult& job, const Host& host) {
  if (app.redundancy == Redundancy::none) return std::nullopt;
  const int own = redundancy_class(host, app.redundancy);
  if (own == 0) return Refusal{Reason::unclassified};
  if (job.redundancy_class == 0 || job.redundancy_class == own) return std::nullopt;
  return Refusal{Reason::other_class, 1.0 * job.redundancy_class, 1.0 * own};
}

int score_for_size(const SendableResult& job, const Candidate& candidate,
                   const Snapshot& snapshot) {
  const auto& boundaries = candidate.app->size_boundaries;
  if (job.size_class < 0 || boundaries.empty()) return 0;
  const Flops speed = candidate.speed.expected *
                      availability(snapshot.request.host.uptime, candidate.usage.resource, false);
  const auto own = std::ranges::find_if(boundaries, [&](Flops start) { return speed < start; }) -
                   boundaries.begin();
  if (own == job.size_class) return 5;
  return own < job.size_class ? -2 : -1;
}

Pull pull_of(const SendableResult& job, FileKey file, const Snapshot& snapshot) {
  const Seconds timeout = snapshot.settings.locality.send_timeout;
  const double waited = timeout > Seconds{} ? (snapshot.now - job.created) / timeout : 0;
  if (waited >= 1 && snapshot.request.host.download_rate > download_rate_for_overdue_jobs)
    return Pull::overdue;
  if (file != FileKey{}) return Pull::held_file;
  return waited >= 0.5 ? Pull::ageing : Pull::none;
}

}  // namespace

Verdict check_match(const App& app, const SendableResult& job, const Snapshot& snapshot) {
  if (job.owner != UserId{} && job.owner != snapshot.user) return Refusal{Reason::other_owner};
  if (job.rules.trusted_only && !snapshot.trusted) return Refusal{Reason::needs_trust};
  if (job.rules.known_only && !snapshot.trusted && !snapshot.has_credit)
    return Refusal{Reason::needs_known_account};
  if (const Verdict refusal = check_choices(app, job, snapshot)) return refusal;
  if (const Verdict refusal = check_redundancy(app, job, snapshot.request.host)) return refusal;
  if (is_accelerated(app, job) && !snapshot.host.quick) return Refusal{Reason::needs_quick_host};
  if (app.is_hard() && !snapshot.settings.ignore_deadlines && snapshot.host.credit.total == 0) {
    return Refusal{Reason::needs_credit};
  }
  return std::nullopt;
}

// A job that few hosts can take is a step ahead with those that can.
Appeal appeal_of_bucket(const SendableResult& job, const App& app, const Snapshot& snapshot) {
  Appeal appeal{.selected = is_selected(app, snapshot)};
  if (snapshot.settings.in_passes)
    appeal.pass = (job.needs_reliable_host ? 2 : 0) + (app.beta ? 1 : 0);
  appeal.score = std::ranges::count_if(
      job.keywords, [&](int keyword) { return snapshot.keywords.yes.contains(keyword); });
  if (app.beta) ++appeal.score;
  if (job.redundancy_class != 0 || job.homogeneous_version != VersionId{}) ++appeal.score;
  if (is_accelerated(app, job)) appeal.score += for_a_quick_host;
  return appeal;
}

Appeal appeal_of_bucket(const Task& task, const Candidate& candidate, const Snapshot& snapshot) {
  Appeal appeal = appeal_of_bucket(task.job, *candidate.app, snapshot);
  appeal.score += score_for_size(task.job, candidate, snapshot);
  return appeal;
}

Appeal appeal_of_job(Appeal of_bucket, const SendableResult& job, FileKey file, bool full_locality,
                     const Snapshot& snapshot) {
  const Settings& settings = snapshot.settings;
  // A submitter cannot buy a larger share with a higher priority.
  const Sharing sharing = settings.feeder.sharing;
  if (sharing == Sharing::none || sharing == Sharing::apps) of_bucket.score += job.precedence();
  if (snapshot.dedicated) of_bucket.score += rank_of(job, snapshot.now) - job.priority;
  if (full_locality) {
    of_bucket.pull = pull_of(job, file, snapshot);
  } else if (file != FileKey{} && !settings.locality.is_on()) {
    of_bucket.score += for_a_held_file;
  }
  return of_bucket;
}

bool is_shared(const Snapshot& snapshot) {
  return snapshot.settings.feeder.sharing != Sharing::none || snapshot.fleet_use != nullptr;
}

double share_of(const SendableResult& job, const Snapshot& snapshot) {
  const Feeder& feeder = snapshot.settings.feeder;
  if (!feeder.apps.empty() && !feeder.apps.contains(job.app)) return 0;
  const Catalog& catalog = snapshot.catalog;
  if (feeder.sharing == Sharing::apps) {
    const auto is_weighted = [](const auto& entry) { return entry.second.weight != 0; };
    return std::ranges::any_of(catalog.apps, is_weighted)
               ? std::abs(catalog.apps.at(job.app).weight)
               : 1;
  }
  if (feeder.sharing != Sharing::submitters) return 1;
  if (!feeder.submitters.contains(UserId{job.stream})) return 0;
  const auto quota = catalog.submitter_quotas.find(UserId{job.stream});
  return quota != catalog.submitter_quotas.end() && quota->second > 0 ? quota->second : 1;
}

}  // namespace allot::policy
