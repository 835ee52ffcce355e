#include "inquiry/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "observe/messages/wording.h"

namespace allot::inquiry {
namespace {

constexpr double estimate_tolerance = 0.01;

std::string version_label(const std::string& app, int version, const std::string& platform,
                          const std::string& plan_class) {
  return fmt::format("{} {}.{:02} {}{}{}", app, version / 100, version % 100, platform,
                     plan_class.empty() ? "" : " ", plan_class);
}

// The stock scheduler leaves an anonymous host's platform as "anonymous".
bool is_version_of(const SavedTask& task, const Candidate& candidate) {
  return candidate.app->name == task.app && candidate.number() == task.version &&
         candidate.plan_class() == task.plan_class &&
         (candidate.version == nullptr || candidate.platform() == task.platform);
}

// Whether draws within two standard deviations could have put `theirs` ahead in the stock
// scheduler, whose factor is 1 where config.xml leaves ours at its default.
bool could_win_at_random(const Candidate& theirs, const Candidate& ours, const Settings& settings) {
  const double spread =
      2 * (settings.random_factor == Settings{}.random_factor ? 1 : settings.random_factor);
  return theirs.merit() * (1 + (spread / theirs.samples)) >=
         ours.merit() * std::max(0.1, 1 - (spread / ours.samples));
}

Difference other_version(const SavedTask& saved, const Task& task, const Plan& plan,
                         const Settings& settings) {
  const Candidate& ours = plan.candidates[task.candidate];
  Difference difference{
      "version", version_label(saved.app, saved.version, saved.platform, saved.plan_class),
      version_label(ours.app->name, ours.number(), ours.platform(), ours.plan_class())};
  const auto theirs = std::ranges::find_if(
      plan.candidates, [&](const Candidate& one) { return is_version_of(saved, one); });
  if (theirs == plan.candidates.end()) {
    difference.why = "that version is no longer on offer";
  } else if (const Verdict refusal = theirs->refusal) {
    difference.why = "that version " + observe::describe(*refusal);
  } else {
    difference.why = task.trial
                         ? "a trial, to measure the version"
                         : fmt::format("{:.3g} GFLOPS against {:.3g}", ours.merit().value / 1e9,
                                       theirs->merit().value / 1e9);
    difference.at_random = task.trial || could_win_at_random(*theirs, ours, settings);
  }
  return difference;
}

std::string why_no_more(const Plan& plan) {
  if (plan.barred) return observe::describe(*plan.barred);
  for (const Fill& fill : plan.fills) {
    if (fill.stopped_by && fill.stopped_by->reason != Reason::no_jobs)
      return observe::describe(*fill.stopped_by);
    if (fill.stopped_by && !fill.skips.empty())
      return observe::describe(fill.skips.front().refusal);
  }
  return "they meet the request";
}

}  // namespace

std::vector<Difference> compare(std::span<const SavedTask> saved, const Plan& plan,
                                const Settings& settings) {
  std::vector<Difference> found;
  std::map<std::string, std::pair<Seconds, Seconds>> durations;  // By version: theirs and ours.
  for (const Task& task : plan.tasks) {
    const SavedTask& theirs = *std::ranges::find(
        saved, task.job.result, [](const SavedTask& one) { return one.job.result; });
    if (!is_version_of(theirs, plan.candidates[task.candidate])) {
      const Difference difference = other_version(theirs, task, plan, settings);
      if (std::ranges::count(found, difference) == 0) found.push_back(difference);
    } else if (theirs.duration > Seconds{}) {
      auto& totals =
          durations[version_label(theirs.app, theirs.version, theirs.platform, theirs.plan_class)];
      totals.first += theirs.duration;
      totals.second += task.unscaled;
    }
  }
  const bool random_decided = !found.empty() && std::ranges::all_of(found, &Difference::at_random);

  bool quicker = false;
  for (const auto& [version, totals] : durations) {
    const auto [theirs, ours] = totals;
    if (std::abs((ours / theirs) - 1) <= estimate_tolerance) continue;
    quicker = quicker || ours < theirs;
    found.push_back({"estimate", fmt::format("{:.1f} s", theirs.count()),
                     fmt::format("{:.1f} s", ours.count()), "for the tasks of " + version});
  }

  const auto ran_out = [](const Fill& fill) {
    return fill.stopped_by && fill.stopped_by->reason == Reason::no_jobs;
  };
  const std::string theirs = std::to_string(saved.size());
  if (plan.tasks.size() < saved.size()) {
    const bool met =
        std::ranges::none_of(plan.fills, [](const Fill& fill) { return fill.left.open(); }) &&
        !plan.barred;
    found.push_back({"tasks", theirs, std::to_string(plan.tasks.size()), why_no_more(plan),
                     random_decided && met});
  } else if (quicker && std::ranges::any_of(plan.fills, ran_out)) {
    found.push_back({"tasks", theirs, "more, if there are any",
                     "by our estimate these do not meet the request"});
  }
  return found;
}

}  // namespace allot::inquiry
