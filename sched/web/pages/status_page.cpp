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

Html tile(std::string_view name, std::string_view value, const Html& note) {
  return Html("<div class='tile'><dt>{}</dt><dd>{}<small>{}</small></dd></div>", name, value, note);
}

Html meter_part(std::string_view colour, double part, double whole, std::string_view name) {
  return Html("<i class='{}' style='width:{:.1f}%' title='{}: {}'></i>", colour, 100 * part / whole,
              name, percentage(part, whole));
}

Html table_or(const Html& head, const Html& rows, std::string_view otherwise) {
  return rows.empty() ? nothing(otherwise) : Html("<table><tr>{}</tr>\n{}</table>", head, rows);
}

struct VersionRow {
  AppId app{};
  VersionId id{};
  std::string name;
  std::string build;
  double reported = 0;
  double failed = 0;

  [[nodiscard]] Html cell() const { return Html("<td>{}<small>{}</small></td>", name, build); }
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

  [[nodiscard]] Html body(bool stopped) const {
    const Html problems = alerts(stopped);
    Html main = problems.empty() ? Html() : Html("<ul class='alerts wide'>{}</ul>\n", problems);
    for (const Html& part : {tiles(), throughput(), queues(), reasons(), apps(), run_times(),
                             failing_versions(), failing_hosts(), latest_hosts()}) {
      main += part;
    }
    if (catalog_.dedicated_hosts)
      main += reservation_timeline(connection_, *catalog_.dedicated_hosts, now_);
    Html links;
    for (const Range& range : ranges_shown) {
      links +=
          Html("<a href='?hours={}'{}>{}</a>", range.hours,
               range.hours == range_.hours ? Html(" aria-current='page'") : Html(), range.name);
    }
    return Html(
        "<header><h1>{}</h1><span class='pill {}'>{}</span><nav>{}</nav></header>\n"
        "<main>{}</main><footer>{} · Allot {}</footer>",
        project_.options.long_name, problems.empty() ? "teal" : "amber",
        problems.empty() ? "Serving" : "Needs attention", links, main, utc_time(now_),
        ALLOT_VERSION);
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

  [[nodiscard]] Html alerts(bool stopped) const {
    Html items;
    const auto alert = [&](const std::string& text) { items += Html("<li>{}</li>", text); };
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

  [[nodiscard]] Html tiles() const {
    const double requests = sum({Metric::requests});
    const double asked = sum({Metric::work_requests});
    const double reported = sum({Metric::reported});
    const auto hosts = static_cast<double>(db::count_hosts(connection_, axis_.start));
    const Html period("in {}", range_.name);
    return Html(
        "<dl class='tiles wide'>{}{}{}{}{}{}</dl>\n",
        tile("Unsent", short_count(depth(&db::QueueDepth::unsent)), Html("tasks, now")),
        tile("In progress", short_count(depth(&db::QueueDepth::in_progress)), Html("tasks, now")),
        tile("Sent", short_count(sum({Metric::sent})), period),
        tile("Reported", short_count(reported),
             Html("{} failed", percentage(sum({Metric::reported, "error"}), reported))),
        tile("Requests", short_count(requests),
             Html("{}, mean {:.0f} ms", counted(hosts, "host"),
                  1e3 * sum({Metric::latency_sum}) / std::max(1.0, requests))),
        tile("Empty replies", percentage(sum({Metric::empty_replies}), asked),
             Html("of requests for work")));
  }

  [[nodiscard]] Series series(std::string_view name, std::string_view colour, Metric metric) const {
    Series found{name, colour, db::counter_series(connection_, metric, axis_.start, axis_.step)};
    // Another server's clock may be ahead.
    found.values.erase(found.values.lower_bound(axis_.at(axis_.steps)), found.values.end());
    return found;
  }

  [[nodiscard]] Html throughput() const {
    return card("Throughput", fmt::format("Tasks in each {}. Times are UTC.", range_.step_name),
                bar_chart(axis_, std::array{series("Sent", "blue pale", Metric::sent),
                                            series("Reported", "teal", Metric::reported)}));
  }

  [[nodiscard]] Html queues() const {
    std::array levels{series("Unsent", "blue", Metric::unsent),
                      series("In progress", "amber", Metric::in_progress)};
    levels[0].values[axis_.at(axis_.steps - 1)] = depth(&db::QueueDepth::unsent);
    levels[1].values[axis_.at(axis_.steps - 1)] = depth(&db::QueueDepth::in_progress);
    return card("Queues", "Tasks that wait, and tasks that hosts hold.", line_chart(axis_, levels));
  }

  [[nodiscard]] Html reasons() const {
    std::vector<std::pair<double, std::string>> counts;
    for (const auto& [key, count] : counters_) {
      if (key.metric == Metric::empty_replies) counts.emplace_back(count, key.label);
    }
    std::ranges::sort(counts, std::greater{});
    const double all = sum({Metric::empty_replies});
    Html list;
    for (const auto& [count, reason] : counts) {
      const auto example = db::latest_refusal(connection_, reason);
      list += Html(
          "<div class='reason'><p><b>{}</b><span>{} · {}</span></p><div class='meter'>{}</div>"
          "<small>{}</small></div>\n",
          reason_title(reason), short_count(count), percentage(count, all),
          meter_part("amber", count, all, reason),
          example ? Html("<a href='?host={0}'>Host {0}</a>: {1}", number(example->host),
                         example->message)
                  : Html());
    }
    return card("Why hosts leave empty-handed", "The reason given first, with its latest case.",
                list.empty() ? nothing("No request for work went without.") : list);
  }

  [[nodiscard]] Html apps() const {
    Html rows;
    for (const auto& [id, depth] : depths_) {
      if (depth.deprecated) continue;
      rows += Html(
          "<tr><td>{}</td><td>{}</td><td>{}</td><td class='optional'>{}</td><td>{}</td></tr>\n",
          depth.app, short_count(static_cast<double>(depth.unsent)),
          short_count(static_cast<double>(depth.in_progress)),
          short_count(sum({Metric::sent, "", id})), short_count(sum({Metric::reported, "", id})));
    }
    return card("Apps", fmt::format("Tasks now, and in the last {}.", range_.name),
                table_or(Html("<th>App</th><th>Unsent</th><th>In progress</th>"
                              "<th class='optional'>Sent</th><th>Reported</th>"),
                         rows, "There are no apps yet."));
  }

  [[nodiscard]] Html run_times() const {
    struct Band {
      std::string_view name;
      std::string_view colour;
      std::vector<std::string> buckets;
    };
    static const std::array bands{
        Band{"Under half the estimate", "blue", {"0.1", "0.5"}},
        Band{"Shorter", "blue pale", {"0.8"}}, Band{"0.8 to 1.25 times", "teal", {"1.25"}},
        Band{"Longer", "amber", {"2"}}, Band{"Over twice", "red", {"10", "+Inf"}}};
    Html rows;
    for (const VersionRow& version : versions_) {
      const auto of = [&](Metric metric, const std::string& label) {
        return sum({metric, label, version.app, version.id});
      };
      const double count = of(Metric::ratio, "");
      if (count == 0) continue;
      Html spread;
      for (const Band& band : bands) {
        double within = 0;
        for (const std::string& bucket : band.buckets) within += of(Metric::ratio, bucket);
        spread += meter_part(band.colour, within, count, band.name);
      }
      const Seconds estimated{of(Metric::estimated, "") / count};
      const Seconds real{of(Metric::elapsed, "") / count};
      const double ratio = real / estimated;
      rows += Html(
          "<tr>{}<td class='optional'>{}</td><td>{}</td><td>{}</td>"
          "<td class='optional {}'>{:.2f}×</td><td class='spread'><div "
          "class='meter'>{}</div></td></tr>\n",
          version.cell(), short_count(count), short_time(estimated), short_time(real),
          ratio > 2 || ratio < 0.5 ? "mark red" : "", ratio, spread);
    }
    Html content = table_or(Html("<th>Version</th><th class='optional'>Tasks</th><th>Estimated</th>"
                                 "<th>Real</th><th class='optional'>Ratio</th>"
                                 "<th class='text'>Share of tasks</th>"),
                            rows, "No task has succeeded in this time.");
    Html legend;
    for (const Band& band : bands)
      legend += Html("<span><i class='{}'></i>{}</span>", band.colour, band.name);
    if (!rows.empty()) content += Html("<p class='legend'>{}</p>", legend);
    return card("Estimated against real run time",
                "The mean of successful tasks, against the estimates that they were sent with.",
                content, "wide run-times");
  }

  [[nodiscard]] Html failing_versions() const {
    std::vector<VersionRow> failing = versions_;
    std::erase_if(failing, [](const VersionRow& version) { return version.failed == 0; });
    std::ranges::stable_sort(failing, std::greater{}, [](const VersionRow& version) {
      return std::pair(version.is_alarming(), version.failed);
    });
    failing.resize(std::min(failing.size(), rows_shown));
    Html rows;
    for (const VersionRow& version : failing) {
      rows += Html("<tr>{}<td>{} of {}</td><td class='{}'>{}</td></tr>\n", version.cell(),
                   short_count(version.failed), short_count(version.reported),
                   version.is_alarming() ? "mark red" : "",
                   percentage(version.failed, version.reported));
    }
    return card("Failing versions", "Errors, without aborts and failed transfers.",
                table_or(Html("<th>Version</th><th>Failed</th><th>Share</th>"), rows,
                         "No task has failed in this time."));
  }

  [[nodiscard]] Html host_cell(HostId id) const {
    const auto host = db::host_profile(connection_, id).value_or(db::HostProfile{id});
    return Html("<td><a href='?host={0}'>{1}</a><small>Host {0} · {2}</small></td>", number(id),
                host.name.empty() ? "unnamed" : host.name, host.owner);
  }

  [[nodiscard]] Html failing_hosts() const {
    Html rows;
    for (const db::FailingHost& host : db::failing_hosts(connection_, axis_.start, rows_shown)) {
      rows += Html("<tr>{}<td>{} of {}</td><td>{}</td></tr>\n", host_cell(host.host),
                   short_count(host.failed), short_count(host.reported), host.exit_status);
    }
    return card("Failing hosts",
                fmt::format("Errors in each host's last {} contacts.", db::contacts_kept),
                table_or(Html("<th>Host</th><th>Failed</th><th>Last exit status</th>"), rows,
                         "No host has reported an error in this time."));
  }

  [[nodiscard]] Html latest_hosts() const {
    std::vector<db::PastContact> latest;
    for (const HostId host : db::latest_hosts(connection_, rows_shown)) {
      std::vector<db::PastContact> contacts = db::past_contacts(connection_, host);
      if (!contacts.empty()) latest.push_back(std::move(contacts.front()));
    }
    std::ranges::stable_sort(latest, std::greater{}, &db::PastContact::time);
    Html rows;
    for (const db::PastContact& contact : latest) {
      rows += Html("<tr>{}<td>{}</td><td>{} ago</td></tr>\n", host_cell(contact.host),
                   outcome_pill(contact), short_time(std::max<Seconds>(now_ - contact.time, {})));
    }
    return card("Recent hosts", "Each has a page with its last decisions.",
                Html("{}<form><input name='host' type='number' min='1' placeholder='Host id' "
                     "aria-label='Host id' required><button>Show</button></form>",
                     table_or(Html("<th>Host</th><th>Last reply</th><th>When</th>"), rows,
                              "No host has called yet.")),
                "wide");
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
  return html_page(project.options.long_name + " status",
                   StatusPage(connection, project, *range, now).body(stopped));
}

}  // namespace allot::web
