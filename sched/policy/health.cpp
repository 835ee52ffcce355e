#include "policy/health.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace allot::policy {
namespace {

constexpr int results_of_a_failing_host = 5;

constexpr std::size_t latest_judged = 20;
constexpr int fewest_bad = 3;
constexpr std::size_t good_run_that_ends_it = 3;

// Whether a task is a bad case, or nothing if it is no case at all.
using Judge = std::function<std::optional<bool>(const PastTask&)>;

struct Case {
  const PastTask* task = nullptr;
  bool is_bad = false;
};

// It is that host's trouble then.
bool only_one_host_fails(std::span<const Case> cases) {
  std::set<HostId> failing;
  for (const Case& one : cases) {
    if (one.is_bad) failing.insert(one.task->host);
  }
  return failing.size() == 1 && std::ranges::any_of(cases, [&](const Case& one) {
           return !failing.contains(one.task->host);
         });
}

std::vector<Case> cases_among(std::span<const PastTask> tasks, const Judge& judge) {
  std::vector<Case> cases;
  for (const PastTask& task : tasks) {
    if (const std::optional<bool> is_bad = judge(task)) cases.push_back({&task, *is_bad});
  }
  return cases;
}

std::optional<Trouble> trouble_in(std::span<const Case> cases) {
  cases = cases.first(std::min(cases.size(), latest_judged));
  const auto bad = static_cast<int>(std::ranges::count_if(cases, &Case::is_bad));
  const auto of = static_cast<int>(cases.size());
  if (bad < fewest_bad || 4 * bad < of ||
      std::ranges::none_of(cases.first(good_run_that_ends_it), &Case::is_bad))
    return std::nullopt;
  return Trouble{bad, of, 10 * bad >= 9 * of, *std::ranges::find_if(cases, &Case::is_bad)->task};
}

std::optional<Trouble> trouble_of_a_version(std::span<const PastTask> tasks, const Judge& judge) {
  const std::vector<Case> cases = cases_among(tasks, judge);
  return only_one_host_fails(cases) ? std::nullopt : trouble_in(cases);
}

}  // namespace

bool is_error(const Ending& ending) {
  using namespace exit_status;
  const bool is_abort = ending.exit_status == aborted_by_project ||
                        ending.exit_status == aborted_by_user ||
                        ending.exit_status == unstarted_and_late;
  return ending.has_program_failure() || (ending.outcome == Outcome::client_error && !is_abort);
}

bool is_invalid(const Ending& ending) {
  return ending.outcome == Outcome::validate_error ||
         (ending.outcome == Outcome::success && ending.validation == Validation::invalid);
}

bool has_current_version(const Ending& ending, const Catalog& catalog) {
  const AppVersion* version = catalog.version(ending.app, ending.version);
  return version != nullptr ? version->current && !version->rollout.is_halted()
                            : catalog.app(ending.app) != nullptr;
}

// A success that nobody has checked yet says nothing for a host whose checked ones are invalid.
Failing is_failing(std::span<const PastTask> tasks, const Catalog& catalog) {
  int bad = 0;
  bool has_unchecked = false;
  bool has_invalid = false;
  bool is_current = false;
  for (const PastTask& task : tasks) {
    const Ending& ending = task.ending;
    if (is_error(ending) || is_invalid(ending)) {
      has_invalid = has_invalid || is_invalid(ending);
      is_current = is_current || has_current_version(ending, catalog);
      if (++bad == results_of_a_failing_host) break;
    } else if (ending.outcome == Outcome::success) {
      if (ending.validation == Validation::valid) break;
      has_unchecked = true;
    }
  }
  if (bad < results_of_a_failing_host || (has_unchecked && !has_invalid)) return Failing::no;
  return is_current ? Failing::yes : Failing::dealt_with;
}

std::optional<Trouble> too_many_errors(std::span<const PastTask> tasks) {
  return trouble_of_a_version(tasks, [](const PastTask& task) -> std::optional<bool> {
    if (is_error(task.ending)) return true;
    return task.ending.outcome == Outcome::success ? std::optional(false) : std::nullopt;
  });
}

std::optional<Trouble> too_many_invalid(std::span<const PastTask> tasks) {
  return trouble_of_a_version(tasks, [](const PastTask& task) -> std::optional<bool> {
    if (is_invalid(task.ending)) return true;
    return task.ending.validation == Validation::valid ? std::optional(false) : std::nullopt;
  });
}

std::optional<Trouble> too_many_failed_jobs(std::span<const PastTask> tasks) {
  std::set<WorkunitId> seen;
  return trouble_in(cases_among(tasks, [&](const PastTask& task) -> std::optional<bool> {
    const bool has_ended =
        task.job_status == JobStatus::done || task.job_status == JobStatus::failed;
    if (!has_ended || !seen.insert(task.job).second) return std::nullopt;
    return task.job_status == JobStatus::failed;
  }));
}

// Two results disagree by mishap now and then. Three seldom do.
std::optional<Trouble> too_many_disputes(std::span<const PastTask> tasks) {
  std::map<WorkunitId, int> disputed;
  for (const PastTask& task : tasks) {
    if (task.ending.outcome != Outcome::success) continue;
    disputed[task.job] += task.ending.validation == Validation::inconclusive &&
                                  task.job_status == JobStatus::unfinished
                              ? 1
                              : 0;
  }
  Trouble trouble{.of = static_cast<int>(disputed.size())};
  for (const PastTask& task : tasks) {
    if (std::exchange(disputed[task.job], 0) >= 3 && trouble.bad++ == 0) trouble.example = task;
  }
  return trouble.bad > 0 && 4 * trouble.bad >= trouble.of ? std::optional(trouble) : std::nullopt;
}

// Without an interval, a client calls when it has something to report.
Seconds longest_silence(HostId host, Seconds interval, const Settings& settings,
                        const DedicatedHosts* dedicated_hosts) {
  if (dedicated_hosts != nullptr && dedicated_hosts->hosts.contains(host))
    return dedicated_hosts->longest_silence();
  if (interval <= Seconds{}) return 3 * one_day;
  return std::max(Seconds{60}, 3 * std::max(interval, settings.min_sendwork_interval));
}

Motion motion_of(const Wait& wait, bool own_life_cycle, TimePoint now) {
  constexpr Seconds least_patience{15};
  constexpr Seconds patience_with_stock_daemons{300};
  constexpr Seconds an_hour{3600};
  if (wait.jobs == 0) return Motion::moving;
  const Seconds waited = now - wait.since;
  if (!own_life_cycle) {
    if (waited > an_hour) return Motion::stalled;
    return waited > patience_with_stock_daemons ? Motion::behind : Motion::moving;
  }
  if (now - std::max(wait.since, wait.moved) > std::max(least_patience, 3 * wait.slowest))
    return Motion::stalled;
  return waited > an_hour ? Motion::behind : Motion::moving;
}

}  // namespace allot::policy
