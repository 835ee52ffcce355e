#include "web/pages/batch_page.h"

#include <algorithm>
#include <cctype>

#include "base/format.h"
#include "base/text.h"
#include "db/batches/job_records.h"
#include "db/batches/overview.h"
#include "diagnose/holdups.h"
#include "project/batches/causes.h"
#include "web/pages/chart.h"

namespace allot::web {
namespace {

constexpr std::size_t most_causes = 8;
constexpr std::size_t last_lines_shown = 8;

// Causes that differ only in their numbers, such as a job's parameter, are one.
std::string without_numbers(std::string cause) {
  std::erase_if(cause, [](unsigned char c) { return std::isdigit(c) != 0; });
  return cause;
}

Json last_lines_of(const db::JobRecord& job) {
  for (const db::Attempt& attempt : std::views::reverse(job.attempts)) {
    const std::string text = attempt.earlier ? "" : project::standard_error_of(attempt);
    const std::vector<std::string_view> lines = split(text, "\n");
    if (lines.empty()) continue;
    Json shown;
    for (const std::string_view line :
         std::span(lines).last(std::min(lines.size(), last_lines_shown)))
      shown.push_back(head(line, 300));
    return shown;
  }
  return Json::array();
}

Json failures_by_cause(std::span<const db::JobRecord> failed) {
  struct Group {
    const db::JobRecord* example = nullptr;
    int jobs = 0;
  };
  std::map<std::pair<int, std::string>, Group> by_cause;
  for (const db::JobRecord& job : failed) {
    const int status = job.attempts.empty() ? 0 : job.attempts.back().exit_status;
    ++by_cause.try_emplace({status, without_numbers(project::reason_of(job))}, Group{&job})
          .first->second.jobs;
  }
  std::vector<Group> groups;
  std::ranges::copy(std::views::values(by_cause), std::back_inserter(groups));
  std::ranges::stable_sort(groups, std::greater{}, &Group::jobs);
  Json list = Json::array();
  for (const auto& [example, jobs] : groups | std::views::take(most_causes)) {
    list.push_back({{"jobs", counted(jobs, "job")},
                    {"example", example->name},
                    {"cause", project::reason_of(*example)},
                    {"lines", last_lines_of(*example)}});
  }
  return list;
}

Json reasons_to_wait(const View& view, const db::Batch& batch) {
  Json list = Json::array();
  for (const diagnose::Holdup& holdup : diagnose::holdups_of(
           view.connection, view.project, batch, {.hosts = 4, .sorts = 3, .reads_all = false})) {
    list.push_back({{"jobs", counted(static_cast<double>(holdup.jobs), "job")},
                    {"example", holdup.example},
                    {"why", holdup.why},
                    {"on_host", holdup.host != HostId{} ? Json(number(holdup.host)) : Json()},
                    {"prose", prose(holdup.host != HostId{} ? "" : holdup.cure)}});
  }
  return list;
}

Json progress_chart(const View& view, int batch, const db::BatchOverview& at) {
  constexpr int steps = 48;
  const db::Endings endings =
      db::endings_over_time(view.connection, batch, at.ended() >= at.jobs, steps, view.now);
  const TimeAxis axis{endings.start, endings.step,
                      std::max(4, static_cast<int>(endings.counts.size()))};
  Series ended{"Jobs done or failed", at.failed > at.done ? "red" : "teal"};
  double sum = 0;
  for (int step = 0; const double count : endings.counts)
    ended.values[axis.at(step++)] = sum += count;
  return line_chart(axis, std::array{ended}, static_cast<double>(at.jobs));
}

Json state_of_batch(const db::BatchOverview& at) {
  if (at.ended() < at.jobs) {
    return at.pause ? Json{{"colour", "red"}, {"text", "Paused"}}
                    : Json{{"colour", "blue"}, {"text", "Under way"}};
  }
  return at.done == at.jobs ? Json{{"colour", "teal"}, {"text", "Done"}}
                            : Json{{"colour", "amber"}, {"text", "Ended, not all done"}};
}

}  // namespace

Json progress_meter(const db::BatchProgress& at) {
  const auto part = [&](std::string_view colour, std::int64_t jobs, std::string_view name) {
    return meter_part(colour, static_cast<double>(jobs), static_cast<double>(at.jobs), name);
  };
  return Json::array({part("teal", at.done, "Done"), part("red", at.failed, "Failed"),
                      part("grey", at.cancelled, "Cancelled")});
}

http::Response batch_page(const View& view) {
  const auto batch = db::batch_with_id(view.connection, static_cast<int>(view.id("batch")));
  if (!batch) {
    http::Response response = view.page("No such batch", "batch_html", Json::object());
    response.status = 404;
    return response;
  }
  const db::BatchOverview at =
      db::batch_overview(view.connection, batch->id, view.project.options.life_cycle, view.now);
  const std::int64_t unfinished = at.jobs - at.ended();
  const std::vector<db::JobRecord> failed =
      at.failed > 0 ? db::some_jobs(view.connection, batch->id, JobStatus::failed)
                    : std::vector<db::JobRecord>{};
  const auto left = at.time_left();
  const std::string time_left = left ? "about " + short_time(*left) : "not known";
  return view.page(
      "Batch " + batch->title(), "batch_html",
      {{"batch",
        {{"title", batch->title()},
         {"state", state_of_batch(at)},
         {"pause", at.pause.value_or("")},
         {"all", counted(static_cast<double>(at.jobs), "job")},
         {"waiting", count_text(at.waiting())},
         {"running", count_text(at.running)},
         {"done", count_text(at.done)},
         {"failed", count_text(at.failed)},
         {"cancelled", count_text(at.cancelled)},
         {"purged", at.purged > 0 ? counted(static_cast<double>(at.purged), "job") : ""},
         {"time_left", unfinished > 0 ? time_left : "none"},
         {"meter", progress_meter(at)},
         {"progress", progress_chart(view, batch->id, at)},
         {"failures", failures_by_cause(failed)},
         {"some_failures", std::ssize(failed) < at.failed},
         {"holdups", unfinished > 0 ? reasons_to_wait(view, *batch) : Json::array()},
         {"some_holdups", std::cmp_greater(unfinished, db::records_per_page)},
         {"looked_at", db::records_per_page}}}});
}

}  // namespace allot::web
