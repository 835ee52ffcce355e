// `allot wait` and `allot collect`.
#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include <fmt/ranges.h>

#include "batches/collection.h"
#include "batches/commands.h"
#include "batches/explanation.h"
#include "batches/overview.h"
#include "cli/progress.h"

namespace allot::batches {
namespace {

using Clock = std::chrono::steady_clock;

// Tells whoever waits how the batch is doing, and says nothing twice.
class Commentary {
 public:
  Commentary(Service& service, const std::string& batch) : service_(service), batch_(batch) {}

  void follow(const Json& at, bool is_last_look) {
    for (const std::string& hindrance : hindrances_in(at, service_)) say_once(hindrance, hindrance);
    const std::string pace = pace_of(at);
    const std::int64_t jobs = count_in(at, "jobs");
    const std::int64_t ended = jobs - count_in(at, "unfinished");
    const std::int64_t failed = count_in(at, "failed");
    const bool has_moved = std::exchange(ended_, ended) != ended;
    if (has_moved) still_since_ = Clock::now();
    if (is_last_look || Clock::now() >= std::max(still_since_ + standstill, next_survey_)) survey();
    if (is_last_look) return;
    if (cli::ProgressBar::is_visible()) {
      bar_.show_jobs(static_cast<std::size_t>(ended), static_cast<std::size_t>(jobs),
                     (failed > 0 ? fmt::format(", {} failed", failed) : "") +
                         (pace.empty() ? "" : ", ") + pace);
    } else if (has_moved && !pace.empty() && Clock::now() >= next_line_) {
      fmt::print(stderr, "{}; {}\n", counts_of(at), pace);
      next_line_ = Clock::now() + between_lines;
    }
  }

 private:
  static constexpr std::chrono::seconds standstill{30};
  static constexpr std::chrono::seconds between_lines{30};

  void say_once(const std::string& key, const std::string& text) {
    if (!said_.insert(key).second) return;
    bar_.wipe();
    fmt::print(stderr, "{}\n", text);
  }

  void survey() {
    const auto start = Clock::now();
    const Json groups = service_.ask({Operation::explanation, {batch_}}).at("groups");
    std::set<std::string> reasons;
    for (const Json& group : groups) reasons.insert(shown(group, "reason"));
    if (!groups.empty()) say_once(fmt::to_string(fmt::join(reasons, " ")), text_of(groups));
    next_survey_ = Clock::now() + standstill + 20 * (Clock::now() - start);
  }

  Service& service_;
  const std::string& batch_;
  cli::ProgressBar bar_;
  std::set<std::string> said_;
  std::int64_t ended_ = -1;
  Clock::time_point still_since_;
  Clock::time_point next_survey_;
  Clock::time_point next_line_;
};

// A paused batch would never end.
Json await_jobs(Service& service, const std::string& batch, Seconds timeout) {
  const auto start = Clock::now();
  Commentary commentary(service, batch);
  for (Seconds effort{3600};;) {
    const auto asked = Clock::now();
    Json at = service.ask({Operation::progress, {batch}});
    if (count_in(at, "unfinished") <= 0 || at.at("paused") == true) return at;
    const Seconds took = Clock::now() - asked;
    const Seconds left = timeout - (asked - start);
    commentary.follow(at, left <= Seconds{});
    if (left <= Seconds{}) return at;
    // Counting a large batch must not keep the database busy. One slow answer may be an outage.
    const Seconds pause = 20 * std::min(std::exchange(effort, took), took);
    std::this_thread::sleep_for(std::min(left, std::clamp(pause, Seconds{0.5}, Seconds{60})));
  }
}

std::string describe_failed(Service& service, const std::string& batch) {
  const Json jobs = service
                        .ask({Operation::list_jobs,
                              {batch},
                              {{"state", "failed"}, {"limit", "10"}, {"outputs", "true"}}})
                        .at("jobs");
  if (jobs.empty()) return "";
  std::string text;
  for (const Json& job : jobs) {
    text += fmt::format("\n  {}: {}", shown(job, "name"), shown(job, "reason"));
    if (job.contains("uploads")) text += "; its uploads are in " + shown(job, "uploads");
  }
  if (jobs.front().at("purged") == true)
    return text +
           "\nThe first of them has been purged. To run a purged job, submit it to the batch "
           "again.";
  return text +
         fmt::format(
             "\n`allot logs {}` shows what that job printed, and `allot retry {}` runs them again, "
             "with the newest version and any new limits.",
             shown(jobs.front(), "name"), printable(batch));
}

std::vector<std::string> faults_of(Service& service, const std::string& batch, const Json& at) {
  std::vector<std::string> faults;
  if (count_in(at, "done") < count_in(at, "jobs")) {
    const std::int64_t unknown = count_in(at, "unknown");
    faults.push_back(fmt::format(
        "{} failed, {} cancelled, {} unfinished{}{}", count_in(at, "failed"),
        count_in(at, "cancelled"), count_in(at, "unfinished"),
        unknown > 0 ? fmt::format(", {} purged with their outcome unknown", unknown) : "",
        count_in(at, "failed") > 0 ? describe_failed(service, batch) : ""));
  } else if (count_in(at, "jobs") == 0) {
    faults.emplace_back("the batch has no jobs, or their rows have been purged");
  }
  if (at.at("paused") == true) faults.push_back(pause_text(at));
  return faults;
}

}  // namespace

void wait(const Context& context, const std::string& name, Seconds timeout,
          const fs::path& folder) {
  const auto service = open_service(context);
  if (!folder.empty()) require_own_folder(service->ask({Operation::batch, {name}}), folder);
  Json at = await_jobs(*service, name, timeout);
  std::string text =
      fmt::format("{} of {} done.", count_in(at, "done"), jobs_counted(count_in(at, "jobs")));
  if (const std::string pace = pace_of(at); count_in(at, "unfinished") > 0 && !pace.empty())
    text += fmt::format(" The rate is {}.", pace);
  std::vector<std::string> faults = faults_of(*service, name, at);

  const std::string kept = at.value("results_folder", "");
  if (!folder.empty()) {
    if (!kept.empty() && !fs::proximate(fs::absolute(folder), kept).string().starts_with(".."))
      throw std::invalid_argument("the outputs are in " + kept + " already");
    const Collection got = collect(*service, name, at, folder);
    at["collected"] = got.copied;
    text +=
        fmt::format(" Copied the outputs of {} to {}.", jobs_counted(got.copied), folder.string());
    if (!got.missing.empty()) {
      faults.push_back(fmt::format(
          "the outputs of {}, such as {}, are not in {}: an assimilator took them, or they have "
          "been removed or changed",
          jobs_counted(std::ssize(got.missing)), got.missing.front(),
          kept.empty() ? "the results folder" : kept));
    }
  } else if (!kept.empty() && fs::exists(kept)) {
    text += fmt::format(" The outputs are in {}.", kept);
  }
  cli::print(context, at, text);
  std::fflush(stdout);
  if (!faults.empty()) throw std::runtime_error(fmt::to_string(fmt::join(faults, "\n")));
}

}  // namespace allot::batches
