#include "batches/overview.h"

#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/text.h"
#include "batches/commands.h"
#include "batches/names.h"
#include "stack/services.h"

namespace allot::batches {

db::BatchOverview overview_of(cli::Session& session, const db::Batch& batch) {
  return db::batch_overview(session.connection, batch.id, session.project.options.life_cycle,
                            current_time());
}

cli::Json json_of(const db::BatchOverview& at) {
  const auto left = at.time_left();
  return {{"jobs", at.jobs},
          {"done", at.done},
          {"failed", at.failed},
          {"cancelled", at.cancelled},
          {"running", at.running},
          {"waiting", at.waiting()},
          {"unknown", at.unknown},
          {"purged", at.purged},
          {"paused", at.pause.has_value()},
          {"pause_reason", at.pause ? cli::Json(*at.pause) : cli::Json()},
          {"jobs_per_second", at.rate},
          {"eta_seconds", left ? cli::Json(std::llround(left->count())) : cli::Json()}};
}

std::string counts_of(const db::BatchOverview& at) {
  std::string text = fmt::format("{} done", at.done);
  for (const auto& [count, state] :
       {std::pair(at.failed, "failed"), std::pair(at.cancelled, "cancelled"),
        std::pair(at.unknown, "purged with their outcome unknown"),
        std::pair(at.running, "running"), std::pair(at.waiting(), "waiting")}) {
    if (count > 0) text += fmt::format(", {} {}", count, state);
  }
  return text;
}

std::string pace_of(const db::BatchOverview& at) {
  const auto left = at.time_left();
  if (!left || at.rate <= 0) return "";
  std::pair<double, std::string_view> period{one_day.count(), "a day"};
  if (at.rate >= 1.0 / 3600) period = {3600, "an hour"};
  if (at.rate >= 1.0 / 60) period = {60, "a minute"};
  const auto [seconds, unit] = period;
  const double rate = at.rate * seconds;
  return fmt::format("{:.{}f} jobs {}{}", rate, rate < 10 ? 1 : 0, unit,
                     *left > Seconds{} ? fmt::format(", about {} left", short_time(*left)) : "");
}

std::string pause_text(const db::Batch& batch, const std::string& reason) {
  return fmt::format(
      "The batch is paused, because {}\nWhen that is mended, `allot retry {}` resumes it.", reason,
      printable(batch.title()));
}

void show_status(const Context& context, const std::string& batch) {
  cli::Session session(context);
  const db::Batch found = batch_named(session.connection, batch);
  const std::string title = printable(found.title());
  const db::BatchOverview at = overview_of(session, found);
  cli::Json json{{"name", found.title()}};
  json.update(json_of(at));
  std::string text = fmt::format("{} has {}: {}.", title, jobs_counted(at.jobs), counts_of(at));
  if (at.pause) {
    text += '\n' + pause_text(found, *at.pause);
  } else if (const std::string pace = pace_of(at); !pace.empty()) {
    text += fmt::format("\nIts rate {} {}.", at.ended() < at.jobs ? "is" : "was", pace);
  } else if (at.ended() < at.jobs) {
    text += fmt::format(
        "\nThe time left is not known until a job has ended. To see what its jobs "
        "wait for: `allot explain --batch {}`.",
        title);
  }
  if (at.purged > 0) {
    text += fmt::format(
        "\n{} ended long ago, and {} been purged. Outcomes and outputs stay, and logs do not.",
        jobs_counted(at.purged), at.purged == 1 ? "has" : "have");
  }
  if (at.failed > 0)
    text += fmt::format("\nTo see why jobs have failed: `allot jobs {} --state failed`.", title);
  if (const auto stopped = stack::stopped_servers(session.project); !stopped.empty())
    text += fmt::format("\nNot running: {}. Run `allot up`.", fmt::join(stopped, ", "));
  print(context, json, text);
}

}  // namespace allot::batches
