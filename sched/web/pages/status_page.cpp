#include "web/pages/status_page.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/format.h"
#include "base/text.h"
#include "db/reports/history.h"
#include "db/reports/inspection.h"
#include "db/stock/admin.h"
#include "diagnose/reports.h"
#include "diagnose/versions.h"
#include "observe/messages/wording.h"
#include "observe/metrics/metrics.h"
#include "web/pages/batch_page.h"
#include "web/pages/chart.h"
#include "web/pages/host_list_page.h"
#include "web/pages/host_page.h"
#include "web/pages/timeline.h"

namespace allot::web {
namespace {

using db::Metric;

constexpr std::size_t rows_shown = 6;

// A version is pointed out once this many reports show this share of errors.
constexpr double reports_that_tell = 10;
constexpr double alarming_failures = 0.25;

TimeAxis axis_of(const Range& range, TimePoint now) {
  const auto steps = static_cast<int>(std::chrono::hours{range.hours} / range.step);
  const TimePoint last = now - (now.time_since_epoch() % range.step);
  return {last - (range.step * (steps - 1)), range.step, steps};
}

Json verdict_of(const diagnose::Findings& findings) {
  if (findings.empty()) return {{"colour", "teal"}, {"text", "Serving"}};
  if (diagnose::has_outage(findings)) return {{"colour", "red"}, {"text", "Not serving"}};
  return findings.front().is_error() ? Json{{"colour", "red"}, {"text", "Some work is stopped"}}
                                     : Json{{"colour", "amber"}, {"text", "Needs attention"}};
}

// Of the real run time over the estimate.
struct Band {
  std::string_view name;
  std::string_view colour;
  std::string_view buckets;  // Labels of the histogram.
};

constexpr std::array bands{Band{"Under half the estimate", "blue", "0.1 0.5"},
                           Band{"Shorter", "blue pale", "0.8"},
                           Band{"0.8 to 1.25 times", "teal", "1.25"}, Band{"Longer", "amber", "2"},
                           Band{"Over twice", "red", "10 +Inf"}};

struct VersionRow {
  AppId app{};
  VersionId id{};
  std::string name;
  std::string build;
  double reported = 0;
  double failed = 0;

  [[nodiscard]] bool is_alarming() const {
    return reported >= reports_that_tell && failed >= reported * alarming_failures;
  }
};

class StatusPage {
 public:
  explicit StatusPage(const View& view)
      : view_(view),
        connection_(view.connection),
        axis_(axis_of(*view.range, view.now)),
        census_(diagnose::census_of(connection_, view.project, diagnose::Age::fresh)),
        counters_(db::counters_since(connection_, axis_.start)) {
    for (const auto& [id, app] : view_.catalog.apps) {
      for (const AppVersion& version : app.versions) {
        add_version({id, version.id, fmt::format("{} {}", app.name, version_text(version.number)),
                     fmt::format("{} {}", version.platform, version.plan_class)});
      }
      add_version({id, observe::any_anonymous_version, app.name, "anonymous platform"});
    }
  }

  [[nodiscard]] Json values(const diagnose::Findings& findings) const {
    Json ranges;
    for (const Range& range : ranges_shown)
      ranges.push_back({{"link", view_.with({{"hours", std::to_string(range.hours)}})},
                        {"name", range.name},
                        {"current", range.hours == view_.range->hours}});
    Json legend;
    for (const Band& band : bands) legend.push_back({{"colour", band.colour}, {"name", band.name}});
    const auto& dedicated = view_.catalog.dedicated_hosts;
    return {{"project", view_.project.options.long_name},
            {"ranges", ranges},
            {"period", view_.range->name},
            {"step", view_.range->step_name},
            {"verdict", verdict_of(findings)},
            {"findings", findings_card(findings)},
            {"is_recording", view_.project.options.record_decisions},
            {"batches", batches()},
            {"totals", totals()},
            {"throughput", throughput()},
            {"queues", queues()},
            {"reasons", reasons()},
            {"apps", apps()},
            {"versions", releases()},
            {"run_times", run_times()},
            {"legend", legend},
            {"failing_versions", failing_versions()},
            {"rows", host_rows(view_, db::find_hosts(connection_, {.failing = Failing::dealt_with,
                                                                   .seen_since = axis_.start,
                                                                   .most = rows_shown}))},
            {"latest_hosts", latest_hosts()},
            {"timeline",
             dedicated ? reservation_timeline(connection_, *dedicated, view_.now) : Json()}};
  }

 private:
  void add_version(VersionRow row) {
    row.reported = sum({Metric::reported, "", row.app, row.id});
    row.failed = sum({Metric::reported, "error", row.app, row.id});
    if (row.reported > 0) versions_.push_back(std::move(row));
  }

  [[nodiscard]] double sum(const db::CounterKey& filter) const {
    return observe::sum_of(counters_, filter);
  }

  [[nodiscard]] double depth(std::int64_t db::QueueDepth::* state) const {
    std::int64_t all = 0;
    for (const auto& [app, depth] : census_.queues) all += depth.*state;
    return static_cast<double>(all);
  }

  [[nodiscard]] Json totals() const {
    const double requests = sum({Metric::requests});
    const Seconds age = view_.now - census_.time;
    return {{"waiting", count_text(census_.jobs.waiting)},
            {"running", count_text(census_.jobs.running)},
            {"done", count_text(census_.jobs.done)},
            {"failed", count_text(census_.jobs.failed)},
            {"counted", age > Seconds{5} ? short_time(age) + " ago" : "now"},
            {"hosts", count_text(db::count_hosts(connection_, axis_.start))},
            {"requests", short_count(requests)},
            {"latency",
             fmt::format("{:.0f}", 1e3 * sum({Metric::latency_sum}) / std::max(1.0, requests))},
            {"empty", percentage(sum({Metric::empty_replies}), sum({Metric::work_requests}))}};
  }

  [[nodiscard]] Json batches() const {
    Json rows;
    for (const auto& [batch, at, paused] : census_.batches) {
      rows.push_back({{"id", batch.id},
                      {"title", batch.title()},
                      {"paused", paused},
                      {"done", count_text(at.done)},
                      {"jobs", count_text(at.jobs)},
                      {"failed", at.failed > 0 ? count_text(at.failed) : ""},
                      {"meter", progress_meter(at)}});
    }
    return rows;
  }

  [[nodiscard]] Series series(std::string_view name, std::string_view colour, Metric metric) const {
    Series found{name, colour, db::counter_series(connection_, metric, axis_.start, axis_.step)};
    // Another server's clock may be ahead.
    found.values.erase(found.values.lower_bound(axis_.at(axis_.steps)), found.values.end());
    return found;
  }

  [[nodiscard]] Json throughput() const {
    return bar_chart(axis_, std::array{series("Sent", "blue pale", Metric::sent),
                                       series("Reported", "teal", Metric::reported)});
  }

  [[nodiscard]] Json queues() const {
    std::array levels{series("Unsent", "blue", Metric::unsent),
                      series("In progress", "amber", Metric::in_progress)};
    levels[0].values[axis_.at(axis_.steps - 1)] = depth(&db::QueueDepth::unsent);
    levels[1].values[axis_.at(axis_.steps - 1)] = depth(&db::QueueDepth::in_progress);
    return line_chart(axis_, levels);
  }

  [[nodiscard]] Json reasons() const {
    std::vector<std::pair<double, std::string>> counts;
    for (const auto& [key, count] : counters_) {
      if (key.metric == Metric::empty_replies) counts.emplace_back(count, key.label);
    }
    std::ranges::sort(counts, std::greater{});
    const double all = sum({Metric::empty_replies});
    Json list;
    for (const auto& [count, reason] : counts) {
      const auto example = db::latest_refusal(connection_, reason);
      list.push_back({{"title", observe::title_of(reason)},
                      {"reason", reason},
                      {"count", short_count(count)},
                      {"share", percentage(count, all)},
                      {"meter", Json::array({meter_part("amber", count, all, reason)})},
                      {"example", example ? Json{{"host", number(example->host)},
                                                 {"message", example->message}}
                                          : Json()}});
    }
    return list;
  }

  [[nodiscard]] Json apps() const {
    Json rows;
    for (const auto& [id, depth] : census_.queues) {
      if (depth.deprecated) continue;
      rows.push_back({{"name", depth.app},
                      {"unsent", count_text(depth.unsent)},
                      {"in_progress", count_text(depth.in_progress)},
                      {"sent", short_count(sum({Metric::sent, "", id}))},
                      {"reported", short_count(sum({Metric::reported, "", id}))}});
    }
    return rows;
  }

  [[nodiscard]] Json releases() const {
    const auto measured =
        diagnose::measured_versions(connection_, view_.project, diagnose::Age::fresh);
    Json rows;
    for (const diagnose::VersionLine& line :
         diagnose::version_lines(view_.catalog, measured, false)) {
      const AppVersion& version = *line.version;
      rows.push_back({{"name", fmt::format("{} {}", line.app->name, version_text(version.number))},
                      {"build", fmt::format("{} {}", version.platform, version.plan_class)},
                      {"state", line.state()},
                      {"alarming", line.state() == "halted"},
                      {"share", line.share_text()},
                      {"hosts", short_count(line.figures.at("hosts").get<double>())},
                      {"errors", line.errors_text()},
                      {"invalid", line.invalid_text()},
                      {"speed", line.speed_text()}});
    }
    return rows;
  }

  [[nodiscard]] Json run_times() const {
    Json rows;
    for (const VersionRow& version : versions_) {
      const auto of = [&](Metric metric, const std::string& label) {
        return sum({metric, label, version.app, version.id});
      };
      const double count = of(Metric::ratio, "");
      if (count == 0) continue;
      Json spread;
      for (const Band& band : bands) {
        double within = 0;
        for (const std::string_view bucket : split(band.buckets, " "))
          within += of(Metric::ratio, std::string(bucket));
        spread.push_back(meter_part(band.colour, within, count, band.name));
      }
      const Seconds estimated{of(Metric::estimated, "") / count};
      const Seconds real{of(Metric::elapsed, "") / count};
      const double ratio = real / estimated;
      rows.push_back({{"name", version.name},
                      {"build", version.build},
                      {"count", short_count(count)},
                      {"estimated", short_time(estimated)},
                      {"real", short_time(real)},
                      {"alarming", ratio > 2 || ratio < 0.5},
                      {"ratio", fmt::format("{:.2f}", ratio)},
                      {"meter", spread}});
    }
    return rows;
  }

  [[nodiscard]] Json failing_versions() const {
    std::vector<VersionRow> failing = versions_;
    std::erase_if(failing, [](const VersionRow& version) { return version.failed == 0; });
    std::ranges::stable_sort(failing, std::greater{}, [](const VersionRow& version) {
      return std::pair(version.is_alarming(), version.failed);
    });
    failing.resize(std::min(failing.size(), rows_shown));
    Json rows;
    for (const VersionRow& version : failing) {
      rows.push_back({{"name", version.name},
                      {"build", version.build},
                      {"failed", short_count(version.failed)},
                      {"reported", short_count(version.reported)},
                      {"alarming", version.is_alarming()},
                      {"share", percentage(version.failed, version.reported)}});
    }
    return rows;
  }

  [[nodiscard]] Json host_cell(HostId id) const {
    const auto host = db::host_profile(connection_, id).value_or(db::HostProfile{id});
    return {{"id", number(id)},
            {"name", host.name.empty() ? "unnamed" : host.name},
            {"owner", host.owner}};
  }

  [[nodiscard]] Json latest_hosts() const {
    std::vector<db::PastContact> latest;
    for (const HostId host : db::latest_hosts(connection_, rows_shown)) {
      std::vector<db::PastContact> contacts = db::past_contacts(connection_, host);
      if (!contacts.empty()) latest.push_back(std::move(contacts.front()));
    }
    std::ranges::stable_sort(latest, std::greater{}, &db::PastContact::time);
    Json rows;
    for (const db::PastContact& contact : latest) {
      rows.push_back({{"host", host_cell(contact.host)},
                      {"outcome", outcome_pill(contact)},
                      {"age", short_time(std::max<Seconds>(view_.now - contact.time, {}))}});
    }
    return rows;
  }

  const View& view_;
  db::Connection& connection_;
  TimeAxis axis_;
  diagnose::Census census_;
  db::Counters counters_;
  std::vector<VersionRow> versions_;  // Those with reports.
};

}  // namespace

http::Response status_page(const View& view, const diagnose::Findings& findings) {
  return view.page(view.project.options.long_name + " status", "status_html",
                   StatusPage(view).values(findings));
}

}  // namespace allot::web
