#include "project/apps/rollouts.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/clock.h"
#include "base/format.h"
#include "db/allot/rollouts.h"
#include "db/reports/track_records.h"
#include "db/stock/admin.h"
#include "db/stock/catalog.h"
#include "model/pattern.h"
#include "policy/rollouts/review.h"
#include "policy/rollouts/shares.h"
#include "project/apps/apps.h"

namespace allot::project {
namespace {

constexpr std::ptrdiff_t hosts_of_each_side = 250;
constexpr double rest_after_a_review = 50;  // So many times what it took.

// A server's catalog is a second old at most, but a request may have waited for a lock.
constexpr Seconds time_for_stragglers{60};

std::string failed_of(const policy::Testimony& tasks) {
  return fmt::format("{:.0f} of {:.0f}", tasks.failed, tasks.finished);
}

std::string describe_cluster(const policy::Cluster& cluster) {
  std::string_view trait = "operating system";
  if (cluster.trait == &TrackRecord::cpu) trait = "CPU";
  if (cluster.trait == &TrackRecord::gpu) trait = "GPU";
  return fmt::format(R"(. The failures cluster on the {} "{}": {} there, and {} elsewhere)", trait,
                     cluster.value, failed_of(cluster.inside), failed_of(cluster.outside));
}

std::string describe_review(const policy::Review& review) {
  const AppVersion* build = review.build;
  return fmt::format(
      "{} of its tasks{} have failed or were invalid, against {} of the earlier version's{}",
      failed_of(review.candidate),
      build == nullptr ? ""
                       : fmt::format(" for {}{}{}", build->platform,
                                     build->plan_class.empty() ? "" : " ", build->plan_class),
      failed_of(review.baseline), review.cluster ? describe_cluster(*review.cluster) : "");
}

// Returns a line for the log if anything has changed.
std::string review_one(db::Connection& connection, const App& app, const db::StoredRollout& seen,
                       TimePoint now) {
  const auto start = std::chrono::steady_clock::now();
  const policy::Review review =
      policy::review_rollout(app, seen.version_number, sample_track_records(connection, app), now);
  const Seconds cost = std::chrono::steady_clock::now() - start;
  Rollout next = review.applied_to(seen.rollout, now);
  next.note = describe_review(review);
  const bool is_news =
      next.share != seen.rollout.share ||
      (next.status != seen.rollout.status && next.status != Rollout::Status::gathering);
  if (!db::advance_rollout(
          connection, seen,
          {.rollout = next, .next_look = later(now, cost * rest_after_a_review)}) ||
      !is_news) {
    return "";
  }
  return fmt::format("{} {} {} {:g}% of the hosts ({}): {}", app.name,
                     version_text(seen.version_number),
                     next.is_halted() ? "is halted at" : "goes to", next.share,
                     Rollout::status_names.at(number(next.status)), next.note);
}

}  // namespace

void set_rollout(db::Connection& connection, const App& app, int version_number, double share,
                 bool automatic) {
  const auto is_other = [&](const AppVersion& version) {
    return !version.deprecated && version.number != version_number;
  };
  if (share < Rollout::whole && std::ranges::none_of(app.versions, is_other)) {
    throw std::runtime_error(fmt::format(
        "{} has no other version in use, so the hosts outside the share would get no work",
        app.name));
  }
  const TimePoint now = current_time();
  db::store_rollout(connection, {app.id, version_number, {share, automatic, {}, now, "", now}});
}

std::vector<AppVersion> find_versions(db::Connection& connection, const std::string& target,
                                      const std::string& version) {
  std::vector<AppVersion> found;
  if (!version.empty()) {
    const int wanted = version_number(version);
    found = find_app(connection, target).versions;
    std::erase_if(found, [&](const AppVersion& known) { return known.number != wanted; });
  } else if (Pattern("^[0-9]{1,9}$").found_in(target)) {
    const Catalog catalog = db::load_catalog(connection);
    for (const auto& [id, app] : catalog.apps) {
      if (const AppVersion* known = catalog.version(id, VersionId{std::stoi(target)}))
        found.push_back(*known);
    }
  }
  if (found.empty()) {
    throw std::runtime_error(
        "there is no such version; give its id, or an app and a number like 1.05. `allot version "
        "list` shows them");
  }
  return found;
}

std::size_t deprecate_versions(db::Connection& connection, const std::vector<AppVersion>& versions,
                               bool recall) {
  db::Transaction transaction(connection);
  for (const AppVersion& version : versions) {
    db::deprecate_version(connection, version.id);
    if (recall) db::store_recall(connection, version.id, current_time());
  }
  transaction.commit();
  std::size_t tasks = 0;
  for (const AppVersion& version : versions)
    tasks += recall ? db::recall_tasks(connection, version.id, current_time()) : 0;
  return tasks;
}

// Places are as good as lots, and the first outside a share are those that it would take in next.
std::vector<TrackRecord> sample_track_records(db::Connection& connection, const App& app) {
  std::vector<HostId> hosts = db::recent_hosts_of(connection, app.id);
  std::set<std::pair<int, double>> shares{{0, 0}};
  for (const AppVersion& version : app.versions) {
    if (!version.deprecated && version.rollout.is_partial())
      shares.emplace(version.number, version.rollout.share);
  }
  if (shares.size() > 1) shares.erase(shares.begin());
  std::set<HostId> sample;
  for (const auto& share : shares) {
    const auto place = [&](HostId host) {
      return policy::place_in_rollout(host, app.id, share.first);
    };
    std::ranges::sort(hosts, {}, place);
    const auto edge = std::ranges::lower_bound(hosts, share.second, {}, place);
    sample.insert(edge - std::min(hosts_of_each_side, edge - hosts.begin()),
                  edge + std::min(hosts_of_each_side, hosts.end() - edge));
  }
  return db::track_records(connection, app.id, std::vector(sample.begin(), sample.end()));
}

std::vector<std::string> tend_rollouts(db::Connection& connection, TimePoint now) {
  std::vector<std::string> lines;
  for (const VersionId version : db::recalled_since(connection, later(now, -time_for_stragglers))) {
    if (const std::size_t tasks = db::recall_tasks(connection, version, now); tasks > 0) {
      lines.push_back(fmt::format("AV#{} is recalled, and {} will run elsewhere", number(version),
                                  counted(static_cast<double>(tasks), "task")));
    }
  }
  for (const db::StoredRollout& stored : db::load_rollouts(connection)) {
    const Rollout& rollout = stored.rollout;
    if (!rollout.automatic || !rollout.is_partial() || rollout.is_halted() ||
        stored.next_look > now)
      continue;
    const Catalog catalog = db::load_catalog(connection);
    const App* app = catalog.app(stored.app);
    const auto is_build = [&](const AppVersion& version) {
      return !version.deprecated && version.number == stored.version_number;
    };
    if (app != nullptr && std::ranges::any_of(app->versions, is_build))
      lines.push_back(review_one(connection, *app, stored, now));
  }
  std::erase(lines, "");
  return lines;
}

}  // namespace allot::project
