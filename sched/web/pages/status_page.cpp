#include "web/pages/status_page.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/format.h"
#include "base/text.h"
#include "db/reports/history.h"
#include "db/reports/inspection.h"
#include "db/stock/admin.h"
#include "observe/metrics/metrics.h"
#include "observe/names.h"
#include "project/catalog.h"
#include "web/pages/chart.h"
#include "web/pages/host_page.h"
#include "web/pages/timeline.h"

namespace allot::web {
namespace {

using db::Metric;

constexpr std::size_t rows_shown = 6;

// A version is pointed out once this many reports show this share of errors.
constexpr double reports_that_tell = 10;
constexpr double alarming_failures = 0.25;

struct Range {
  int hours = 0;
  std::string_view name;
  std::chrono::minutes step;
  std::string_view step_name;
};

constexpr std::array ranges_shown{Range{3, "3 hours", std::chrono::minutes{5}, "5 minutes"},
                                  Range{24, "24 hours", std::chrono::minutes{30}, "half hour"},
                                  Range{168, "7 days", std::chrono::minutes{180}, "3 hours"}};

TimeAxis axis_of(const Range& range, TimePoint now) {
  const auto steps = static_cast<int>(std::chrono::hours{range.hours} / range.step);
  const TimePoint last = now - (now.time_since_epoch() % range.step);
  return {last - (range.step * (steps - 1)), range.step, steps};
}

std::string reason_title(const std::string& reason) {
  static const std::map<std::string_view, std::string_view> titles{
      {"too_soon", "Called again too soon"},
      {"in_progress_limit", "Limit on tasks in progress"},
      {"daily_quota", "Daily quota spent"},
      {"unproven_limit", "New host, limited until it reports"},
      {"new_account_limit", "New account, limited until a result is valid"},
      {"failure_limit", "Limited for its failures"},
      {"deadline", "Would miss the deadline"},
      {"disk", "Too little disk space"},
      {"memory", "Too little memory"},
      {"has_copy", "Already had these jobs"},
      {"requirement", "Plan class not met"},
      {"no_such_gpu", "Lacks the GPU"},
      {"class_undefined", "Plan class undefined"},
      {"no_version", "No version for it"},
      {"no_jobs", "No jobs queued"}};
  if (const auto found = titles.find(reason); found != titles.end())
    return std::string(found->second);
  std::string title = replace_all(reason, "_", " ");
  if (!title.empty()) title.front() = static_cast<char>(title.front() - 'a' + 'A');
  return title;
}

Json meter_part(std::string_view colour, double part, double whole, std::string_view name) {
  return {{"colour", colour},
          {"width", fmt::format("{:.1f}", 100 * part / whole)},
          {"name", name},
          {"share", percentage(part, whole)}};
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
  StatusPage(db::Connection& connection, const config::Project& project, const Range& range,
             TimePoint now)
      : connection_(connection),
        project_(project),
        range_(range),
        now_(now),
        axis_(axis_of(range, now)),
        catalog_(project::read_catalog(connection, project)),
        depths_(db::queue_depths(connection)),
        counters_(db::counters_since(connection, axis_.start)) {
    for (const auto& [id, app] : catalog_.apps) {
      for (const AppVersion& version : app.versions) {
        add_version({id, version.id, fmt::format("{} AV#{}", app.name, number(version.id)),
                     observe::build_name(version.number, version.platform, version.plan_class)});
      }
      add_version({id, observe::any_anonymous_version, app.name, "anonymous platform"});
    }
  }

  [[nodiscard]] Json values(bool stopped) const {
    Json ranges;
    for (const Range& range : ranges_shown)
      ranges.push_back(
          {{"hours", range.hours}, {"name", range.name}, {"current", range.hours == range_.hours}});
    Json legend;
    for (const Band& band : bands) legend.push_back({{"colour", band.colour}, {"name", band.name}});
    const auto& dedicated = catalog_.dedicated_hosts;
    return {{"project", project_.options.long_name},
            {"ranges", ranges},
            {"period", range_.name},
            {"step", range_.step_name},
            {"alerts", alerts(stopped)},
            {"totals", totals()},
            {"throughput", throughput()},
            {"queues", queues()},
            {"reasons", reasons()},
            {"apps", apps()},
            {"run_times", run_times()},
            {"legend", legend},
            {"failing_versions", failing_versions()},
            {"failing_hosts", failing_hosts()},
            {"contacts_kept", db::contacts_kept},
            {"latest_hosts", latest_hosts()},
            {"timeline", dedicated ? reservation_timeline(connection_, *dedicated, now_) : Json()},
            {"now", utc_time(now_)},
            {"release", ALLOT_VERSION}};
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
    for (const auto& [app, depth] : depths_) all += depth.*state;
    return static_cast<double>(all);
  }

  [[nodiscard]] Json alerts(bool stopped) const {
    Json items;
    const auto alert = [&](const std::string& text) { items.push_back(text); };
    if (stopped) alert("The file stop_sched has shut the scheduler down.");
    if (project_.options.scheduling.dont_send_jobs) alert("dont_send_jobs is on.");
    if (!project_.options.record_decisions)
      alert("allot_record_decisions is off, so only the queues are up to date.");
    for (const config::Fault& fault : project_.faults) alert(fault.text());
    for (const auto& [id, app] : catalog_.apps) {
      const auto depth = depths_.find(id);
      const auto usable = [](const AppVersion& it) { return !it.deprecated && it.definition; };
      if (depth != depths_.end() && depth->second.unsent > 0 &&
          std::ranges::none_of(app.versions, usable)) {
        alert(app.name + " has jobs and no version that could run them. Run allot check.");
      }
    }
    for (const VersionRow& version : versions_) {
      if (!version.is_alarming()) continue;
      alert(fmt::format("{} of the tasks of {} have failed.",
                        percentage(version.failed, version.reported), version.name));
    }
    if (const double failed = sum({Metric::requests, "failed"}); failed > 0)
      alert(counted(failed, "request") + " failed. Look for [CRITICAL] in the log.");
    return items;
  }

  [[nodiscard]] Json totals() const {
    const double requests = sum({Metric::requests});
    const double asked = sum({Metric::work_requests});
    const double reported = sum({Metric::reported});
    const auto hosts = static_cast<double>(db::count_hosts(connection_, axis_.start));
    return {{"unsent", short_count(depth(&db::QueueDepth::unsent))},
            {"in_progress", short_count(depth(&db::QueueDepth::in_progress))},
            {"sent", short_count(sum({Metric::sent}))},
            {"reported", short_count(reported)},
            {"failed", percentage(sum({Metric::reported, "error"}), reported)},
            {"requests", short_count(requests)},
            {"hosts", counted(hosts, "host")},
            {"latency",
             fmt::format("{:.0f}", 1e3 * sum({Metric::latency_sum}) / std::max(1.0, requests))},
            {"empty", percentage(sum({Metric::empty_replies}), asked)}};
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
      list.push_back({{"title", reason_title(reason)},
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
    for (const auto& [id, depth] : depths_) {
      if (depth.deprecated) continue;
      rows.push_back({{"name", depth.app},
                      {"unsent", short_count(static_cast<double>(depth.unsent))},
                      {"in_progress", short_count(static_cast<double>(depth.in_progress))},
                      {"sent", short_count(sum({Metric::sent, "", id}))},
                      {"reported", short_count(sum({Metric::reported, "", id}))}});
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

  [[nodiscard]] Json failing_hosts() const {
    Json rows;
    for (const db::FailingHost& host : db::failing_hosts(connection_, axis_.start, rows_shown)) {
      rows.push_back({{"host", host_cell(host.host)},
                      {"failed", short_count(host.failed)},
                      {"reported", short_count(host.reported)},
                      {"exit_status", host.exit_status}});
    }
    return rows;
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
                      {"age", short_time(std::max<Seconds>(now_ - contact.time, {}))}});
    }
    return rows;
  }

  db::Connection& connection_;
  const config::Project& project_;
  const Range& range_;
  TimePoint now_;
  TimeAxis axis_;
  Catalog catalog_;
  std::map<AppId, db::QueueDepth> depths_;
  db::Counters counters_;
  std::vector<VersionRow> versions_;  // Those with reports.
};

}  // namespace

http::Response status_page(db::Connection& connection, const config::Project& project, bool stopped,
                           double hours, TimePoint now) {
  const auto* range = std::ranges::find(ranges_shown, hours, &Range::hours);
  if (range == ranges_shown.end()) range = &ranges_shown[1];
  return html_page(project.options.long_name + " status", "status_html",
                   StatusPage(connection, project, *range, now).values(stopped));
}

}  // namespace allot::web
