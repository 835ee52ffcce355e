#include "batches/overview.h"

#include <fmt/ranges.h>

#include "base/format.h"
#include "batches/commands.h"

namespace allot::batches {

std::string counts_of(const Json& batch) {
  std::string text = fmt::format("{} done", count_in(batch, "done"));
  for (const std::string state : {"failed", "cancelled", "unknown", "running", "waiting"}) {
    if (const std::int64_t count = count_in(batch, state.c_str()); count > 0)
      text += fmt::format(", {} {}{}", count,
                          state == "unknown" ? "purged with their outcome " : "", state);
  }
  return text;
}

std::string summary_of(const Json& batch) {
  return fmt::format("{} has {}: {}.", shown(batch, "name"), jobs_counted(count_in(batch, "jobs")),
                     counts_of(batch));
}

std::string pace_of(const Json& batch) {
  const double per_second = batch.at("jobs_per_second");
  if (batch.at("eta_seconds").is_null() || per_second <= 0) return "";
  const Seconds left{batch.at("eta_seconds").get<double>()};
  std::pair<double, std::string_view> period{one_day.count(), "a day"};
  if (per_second >= 1.0 / 3600) period = {3600, "an hour"};
  if (per_second >= 1.0 / 60) period = {60, "a minute"};
  const auto [seconds, unit] = period;
  const double rate = per_second * seconds;
  return fmt::format("{:.{}f} jobs {}{}", rate, rate < 10 ? 1 : 0, unit,
                     left > Seconds{} ? fmt::format(", about {} left", short_time(left)) : "");
}

std::string pause_text(const Json& batch) {
  return fmt::format(
      "The batch is paused, because {}\nWhen that is mended, `allot retry {}` resumes it.",
      shown(batch, "pause_reason"), shown(batch, "name"));
}

void show_status(const Context& context, const std::string& batch) {
  const auto service = open_service(context);
  const Json at = service->ask({Operation::batch, {batch}});
  const std::string title = shown(at, "name");
  const bool has_ended = count_in(at, "unfinished") <= 0;
  std::string text = summary_of(at);
  if (at.at("paused") == true) {
    text += '\n' + pause_text(at);
  } else if (const std::string pace = pace_of(at); !pace.empty()) {
    text += fmt::format("\nIts rate {} {}.", has_ended ? "was" : "is", pace);
  } else if (!has_ended) {
    text += fmt::format(
        "\nThe time left is not known until a job has ended. To see what its jobs "
        "wait for: `allot explain --batch {}`.",
        title);
  }
  if (const std::int64_t purged = count_in(at, "purged"); purged > 0) {
    text += fmt::format(
        "\n{} ended long ago, and {} been purged. Outcomes and outputs stay, and logs do not.",
        jobs_counted(purged), purged == 1 ? "has" : "have");
  }
  if (count_in(at, "failed") > 0)
    text += fmt::format("\nTo see why jobs have failed: `allot jobs {} --state failed`.", title);
  if (const std::string outage = service->outage(); !outage.empty()) text += '\n' + outage;
  cli::print(context, at, text);
}

void show_account(const Context& context) {
  const auto service = open_service(context);
  Json json = service->ask({Operation::account});
  const Json page = service->ask({Operation::list_batches});
  json["batches"] = page.at("batches");
  constexpr std::string_view row = "{:<24} {:>10} {:>12} {:>10} {:>10}{}\n";
  std::string text = page.at("batches").empty()
                         ? "You have no batches.\n"
                         : fmt::format(row, "batch", "jobs", "done", "failed", "cancelled", "");
  for (const Json& at : page.at("batches")) {
    text += fmt::format(row, shown(at, "name"), count_in(at, "jobs"), count_in(at, "done"),
                        count_in(at, "failed"), count_in(at, "cancelled"),
                        at.at("paused") == true ? "  paused" : "");
  }
  if (!page.at("next").is_null()) text += "Older batches are not shown.\n";
  const std::vector<std::string> apps = json.at("apps");
  text += '\n' + printable(fmt::format(
                     "{} may submit to {}, and uses {} of {}.", shown(json, "email"),
                     apps.empty() ? "no app yet" : fmt::to_string(fmt::join(apps, ", ")),
                     short_size(json.at("disk_used")), short_size(json.at("disk_quota"))));
  cli::print(context, json, text);
}

}  // namespace allot::batches
