#include "policy/versions/weak_cards.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace allot::policy {
namespace {

constexpr std::size_t window = 40;
constexpr int separate_failures_needed = 4;  // One bad spell is no pattern.
constexpr double least_failed_share = 0.15;
constexpr int successes_that_clear = 20;
constexpr int baseline_results_needed = 10;

bool failed(const Ending& ending) {
  return ending.outcome != Outcome::success || ending.validation == Validation::invalid;
}

// `endings` are of one version, the newest first.
bool shows_pattern(std::span<const Ending> endings) {
  int runs = 0;
  int failures = 0;
  for (std::size_t i = 0; i < endings.size(); ++i) {
    if (!failed(endings[i])) continue;
    ++failures;
    if (i == 0 || !failed(endings[i - 1])) ++runs;
  }
  const auto since_failure = std::ranges::find_if(endings, failed) - endings.begin();
  return runs >= separate_failures_needed && since_failure < successes_that_clear &&
         failures >= least_failed_share * static_cast<double>(endings.size());
}

// Where failures are found by the validator, results that still await it prove nothing yet.
void drop_unjudged(std::vector<Ending>& endings) {
  const bool validator_rejects = std::ranges::any_of(endings, [](const Ending& ending) {
    return failed(ending) && ending.outcome != Outcome::client_error;
  });
  if (!validator_rejects) return;
  const auto judged = std::ranges::find_if(endings, [](const Ending& ending) {
    return failed(ending) || ending.validation != Validation::pending;
  });
  endings.erase(endings.begin(), judged);
}

}  // namespace

Counter tally(std::span<const Ending> endings, VersionId version) {
  Counter result;
  for (const Ending& ending : endings) {
    if (ending.version != version || !tells_of_the_host(ending)) continue;
    ++result.finished;
    if (failed(ending)) ++result.failed;
  }
  return result;
}

bool could_hide_weak_card(const Request& request, const Settings& settings) {
  return settings.watch_weak_cards && request.wants_work() &&
         std::ranges::any_of(request.host.gpus, [](const Gpu& gpu) { return gpu.count > 1; });
}

std::vector<WeakCard> suspect_weak_cards(const Snapshot& snapshot, std::vector<Ending> history) {
  std::ranges::sort(history, std::greater{}, &Ending::result);
  std::map<std::pair<AppId, VersionId>, std::vector<Ending>> by_version;
  for (const Ending& ending : history) {
    if (tells_of_the_host(ending)) by_version[{ending.app, ending.version}].push_back(ending);
  }

  std::vector<WeakCard> suspects;
  for (auto& [key, endings] : by_version) {
    const auto [app, version] = key;
    const Resource resource = resource_running(snapshot, app, version);
    if (resource == cpu_resource || instance_count(snapshot, resource) < 2) continue;
    drop_unjudged(endings);
    endings.resize(std::min(endings.size(), window));
    if (!shows_pattern(endings)) continue;
    const Counter counts = tally(endings, version);
    suspects.push_back({app, version, resource, counts.failed, counts.finished});
  }
  return suspects;
}

bool version_is_to_blame(const WeakCard& suspect, Counter on_single_cards) {
  if (on_single_cards.finished < baseline_results_needed) return false;
  const double here = 1.0 * suspect.failed / suspect.finished;
  const double elsewhere = 1.0 * on_single_cards.failed / on_single_cards.finished;
  return elsewhere >= here / 2;
}

}  // namespace allot::policy
