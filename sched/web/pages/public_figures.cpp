#include "web/pages/public_figures.h"

#include <set>

#include <fmt/ranges.h>

#include "base/format.h"
#include "db/stock/admin.h"
#include "diagnose/reports.h"
#include "web/pages/view.h"

namespace allot::web {
namespace {

constexpr std::chrono::seconds life_of_figures{15};
constexpr Seconds patience_for_figures{3};

// The names of batches are the researchers' own business.
Json read_public_figures(db::Connection& connection, const config::Project& project) {
  const diagnose::Census census = diagnose::census_of(connection, project, diagnose::Age::recent);
  double jobs = 0;
  double ended = 0;
  for (const diagnose::Census::BatchLine& batch : census.batches) {
    if (batch.progress.ended() >= batch.progress.jobs) continue;
    jobs += static_cast<double>(batch.progress.jobs);
    ended += static_cast<double>(batch.progress.ended());
  }
  std::set<std::string> apps;
  for (const auto& [id, queue] : census.queues) {
    if (!queue.deprecated) apps.insert(queue.app);
  }
  std::set<std::string> platforms;
  for (const db::OfferedPlatform& platform : db::offered_platforms(connection))
    platforms.insert(platform.title);
  return {{"done", count_text(census.jobs.done)},
          {"running", count_text(census.jobs.running)},
          {"waiting", count_text(census.jobs.waiting)},
          {"is_idle", census.jobs.waiting + census.jobs.running == 0},
          {"share", jobs > 0 ? percentage(ended, jobs) : ""},
          {"meter", Json::array({meter_part("teal", ended, jobs, "Finished")})},
          {"apps", fmt::to_string(fmt::join(apps, ", "))},
          {"platforms", fmt::to_string(fmt::join(platforms, "; "))}};
}

}  // namespace

Json PublicFigures::of(const config::Project& project) {
  std::unique_lock lock(mutex_);
  if (std::chrono::steady_clock::now() < stale_at_) return figures_;
  stale_at_ = std::chrono::steady_clock::now() + life_of_figures;
  lock.unlock();
  Json figures;
  try {
    figures = database_.use(project.options.database, patience_for_figures,
                            [&](db::Connection& it) { return read_public_figures(it, project); });
  } catch (const db::Error&) {  // NOLINT(bugprone-empty-catch): the page does without them.
  }
  lock.lock();
  return figures_ = figures;
}

}  // namespace allot::web
