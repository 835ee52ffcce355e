// `allot wait` and `allot collect`.
#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/text.h"
#include "batches/commands.h"
#include "batches/explanation.h"
#include "batches/names.h"
#include "batches/overview.h"
#include "batches/progress.h"
#include "project/batches/causes.h"
#include "project/batches/collection.h"
#include "project/results/answers.h"

namespace allot::batches {
namespace {

using Clock = std::chrono::steady_clock;

// Tells whoever waits how the batch is doing, and says nothing twice.
class Commentary {
 public:
  Commentary(cli::Session& session, const db::Batch& batch) : session_(session), batch_(batch) {}

  void follow(const db::BatchOverview& at, bool is_last_look) {
    for (const std::string& hindrance : hindrances_of(session_, batch_))
      say_once(hindrance, hindrance);
    const std::string pace = pace_of(at);
    const bool has_moved = std::exchange(ended_, at.ended()) != at.ended();
    if (has_moved) still_since_ = Clock::now();
    if (is_last_look || Clock::now() >= std::max(still_since_ + standstill, next_survey_)) survey();
    if (is_last_look) return;
    if (ProgressBar::is_visible()) {
      bar_.show(static_cast<std::size_t>(at.ended()), static_cast<std::size_t>(at.jobs),
                (at.failed > 0 ? fmt::format(", {} failed", at.failed) : "") +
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
    constexpr std::size_t hosts_tried = 20;
    const auto start = Clock::now();
    const std::vector<Holdup> holdups =
        diagnose::holdups_of(session_.connection, session_.project, batch_, {hosts_tried});
    std::set<std::string> reasons;
    for (const Holdup& holdup : holdups) reasons.insert(holdup.reason);
    if (!holdups.empty()) say_once(fmt::to_string(fmt::join(reasons, " ")), text_of(holdups));
    next_survey_ = Clock::now() + standstill + 20 * (Clock::now() - start);
  }

  cli::Session& session_;
  const db::Batch& batch_;
  ProgressBar bar_;
  std::set<std::string> said_;
  std::int64_t ended_ = -1;
  Clock::time_point still_since_;
  Clock::time_point next_survey_;
  Clock::time_point next_line_;
};

// A paused batch would never end.
db::BatchOverview await_jobs(cli::Session& session, const db::Batch& batch, Seconds timeout) {
  const auto start = Clock::now();
  Commentary commentary(session, batch);
  for (;;) {
    const auto asked = Clock::now();
    db::BatchOverview at = overview_of(session, batch);
    if (at.ended() >= at.jobs || at.pause) return at;
    const Seconds effort = Clock::now() - asked;
    const Seconds left = timeout - (asked - start);
    commentary.follow(at, left <= Seconds{});
    if (left <= Seconds{}) return at;
    // Counting a large batch must not keep the database busy.
    std::this_thread::sleep_for(std::min(left, std::max(Seconds{0.5}, 20 * effort)));
  }
}

std::string describe_failed(cli::Session& session, const db::Batch& batch) {
  constexpr std::size_t most_named = 10;
  std::string text;
  db::each_job(session.connection, batch.id, JobStatus::failed, [&](auto jobs) {
    for (const db::JobRecord& job : jobs.first(std::min(jobs.size(), most_named))) {
      text += fmt::format("\n  {}: {}", printable(job.name), project::reason_of(job));
      const fs::path uploads =
          project::failed_uploads_folder(session.project, batch.name, job.name);
      if (fs::exists(uploads)) text += "; its uploads are in " + uploads.string();
    }
    if (jobs.front().purged) {
      text +=
          "\nThe first of them has been purged. To run a purged job, submit it to the batch again.";
      return false;
    }
    text += fmt::format(
        "\n`allot logs {}` shows what that job printed, and `allot retry {}` runs them again, "
        "with the newest version and any new limits.",
        printable(jobs.front().name), printable(batch.title()));
    return false;
  });
  return text;
}

}  // namespace

void wait(const Context& context, const std::string& name, Seconds timeout,
          const fs::path& folder) {
  cli::Session session(context);
  const db::Batch batch = batch_named(session.connection, name);
  const db::BatchOverview at = await_jobs(session, batch, timeout);
  db::record_batch_outcome(session.connection, batch.id, current_time());

  cli::Json json = json_of(at);
  std::string text = fmt::format("{} of {} done.", at.done, jobs_counted(at.jobs));
  if (const std::string pace = pace_of(at); at.ended() < at.jobs && !pace.empty())
    text += fmt::format(" The rate is {}.", pace);
  std::vector<std::string> faults;
  if (at.done < at.jobs) {
    faults.push_back(fmt::format(
        "{} failed, {} cancelled, {} unfinished{}{}", at.failed, at.cancelled, at.jobs - at.ended(),
        at.unknown > 0 ? fmt::format(", {} purged with their outcome unknown", at.unknown) : "",
        at.failed > 0 ? describe_failed(session, batch) : ""));
  } else if (at.jobs == 0) {
    faults.emplace_back("the batch has no jobs, or their rows have been purged");
  }
  if (at.pause) faults.push_back(pause_text(batch, *at.pause));

  const fs::path kept = project::results_folder(session.project, batch.name);
  if (!folder.empty()) {
    const project::Collection got =
        project::collect(session.connection, session.project, batch, folder);
    json["collected"] = got.copied;
    text +=
        fmt::format(" Copied the outputs of {} to {}.", jobs_counted(got.copied), folder.string());
    if (!got.missing.empty()) {
      faults.push_back(fmt::format(
          "the outputs of {}, such as {}, are not in {}: an assimilator took them, or they have "
          "been removed or changed",
          jobs_counted(got.missing.size()), got.missing.front(), kept.string()));
    }
  } else if (fs::exists(kept)) {
    text += fmt::format(" The outputs are in {}.", kept.string());
  }
  print(context, json, text);
  std::fflush(stdout);
  if (!faults.empty()) throw std::runtime_error(fmt::to_string(fmt::join(faults, "\n")));
}

}  // namespace allot::batches
