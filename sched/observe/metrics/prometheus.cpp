#include "observe/metrics/prometheus.h"

#include <limits>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "db/stock/catalog.h"
#include "model/jobs/batch_outlook.h"
#include "observe/messages/wording.h"
#include "observe/metrics/metrics.h"

namespace allot::observe {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  const std::string escaped =
      replace_all(replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
  return fmt::format(R"({}="{}")", name, valid_utf8(escaped));
}

class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP allot_{0} {1}\n# TYPE allot_{0} {2}\n", name, help, type);
  }

  void sample(double value, std::string_view labels = "", std::string_view suffix = "") {
    text_ += labels.empty() ? fmt::format("allot_{}{} {}\n", name_, suffix, value)
                            : fmt::format("allot_{}{}{{{}}} {}\n", name_, suffix, labels, value);
  }

  void histogram(const db::Counters& counters, db::CounterKey key, std::span<const double> bounds,
                 double sum, const std::string& labels = "") {
    std::vector<double> all(bounds.begin(), bounds.end());
    all.push_back(std::numeric_limits<double>::infinity());
    double count = 0;
    for (const double bound : all) {
      key.label = histogram_label(bound, bounds);
      count += sum_of(counters, key);
      sample(count, labels + (labels.empty() ? "" : ",") + metric_label("le", key.label),
             "_bucket");
    }
    sample(sum, labels, "_sum");
    sample(count, labels, "_count");
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string_view name_;
  std::string text_;
};

void expose_requests(Exposition& out, const db::Counters& counters) {
  using db::Metric;
  out.family("requests_total", "counter", "Scheduler requests, by how they ended.");
  for (const char* outcome : {"served", "unknown_key", "banned", "too_many_hosts", "unreadable",
                              "stopped", "overloaded", "failed"}) {
    out.sample(sum_of(counters, {Metric::requests, outcome}), metric_label("outcome", outcome));
  }
  out.family("request_duration_seconds", "histogram", "The time from a request to its reply.");
  out.histogram(counters, {Metric::latency}, latency_bounds,
                sum_of(counters, {Metric::latency_sum}));
  out.family("work_requests_total", "counter", "Served requests that asked for work.");
  out.sample(sum_of(counters, {Metric::work_requests}));

  const auto by_reason = [&](Metric metric) {
    for (int reason = 0; reason <= number(Reason::no_jobs); ++reason) {
      const std::string name(name_of(static_cast<Reason>(reason)));
      out.sample(sum_of(counters, {metric, name}), metric_label("reason", name));
    }
  };
  out.family("empty_replies_total", "counter",
             "Requests for work that got none, by the reason given first.");
  by_reason(Metric::empty_replies);
  out.family("refusals_total", "counter", "Requests in which a reason held work back.");
  by_reason(Metric::refusals);
  out.family("backup_copies_total", "counter", "Copies added to end a batch sooner, by why.");
  for (const std::string_view why : straggle_names)
    out.sample(sum_of(counters, {Metric::backups, std::string(why)}),
               metric_label("reason", std::string(why)));
  out.family("lost_claims_total", "counter",
             "Jobs that a server chose, and then found taken by another server or cancelled.");
  out.sample(sum_of(counters, {Metric::lost_claims}));
  out.family("database_errors_total", "counter",
             "Requests and rounds of periodic duties that a database error ended.");
  out.sample(sum_of(counters, {Metric::database_errors}));
}

struct VersionSeries {
  AppId app{};
  VersionId version{};
  std::string labels;
};

// A current version is there from the start, so that its first task shows as an increase.
std::vector<VersionSeries> series_by_version(const Catalog& catalog, const db::Counters& counters) {
  std::set<std::pair<AppId, VersionId>> used;
  for (const auto& [key, value] : counters) used.emplace(key.app, key.version);
  std::vector<VersionSeries> all;
  for (const auto& [id, app] : catalog.apps) {
    const std::string of_app = metric_label("app", app.name) + ',';
    for (const AppVersion& version : app.versions) {
      if (version.deprecated && !used.contains({id, version.id})) continue;
      all.push_back({id, version.id,
                     of_app + metric_label("version_id", std::to_string(number(version.id))) + ',' +
                         metric_label("plan_class", version.plan_class)});
    }
    if (used.contains({id, any_anonymous_version}))
      all.push_back({id, any_anonymous_version, of_app + metric_label("version_id", "anonymous")});
  }
  return all;
}

void expose_tasks(Exposition& out, const db::Counters& counters, const Catalog& catalog) {
  using db::Metric;
  const std::vector<VersionSeries> versions = series_by_version(catalog, counters);
  out.family("tasks_sent_total", "counter", "Tasks sent, and sent again.");
  for (const auto& [app, version, labels] : versions)
    out.sample(sum_of(counters, {Metric::sent, "", app, version}), labels);
  out.family("tasks_reported_total", "counter", "Reports stored, by outcome.");
  for (const auto& [app, version, labels] : versions) {
    for (const char* outcome : {"success", "error", "aborted"}) {
      out.sample(sum_of(counters, {Metric::reported, outcome, app, version}),
                 labels + ',' + metric_label("outcome", outcome));
    }
  }
  out.family("estimate_ratio", "histogram",
             "The run time of a successful task, over the estimate that it was sent with.");
  for (const auto& [app, version, labels] : versions) {
    out.histogram(counters, {Metric::ratio, "", app, version}, ratio_bounds,
                  sum_of(counters, {Metric::ratio_sum, "", app, version}), labels);
  }
}

void expose_queues(Exposition& out, const std::map<AppId, db::QueueDepth>& depths) {
  out.family("tasks_unsent", "gauge", "The depth of an app's queue.");
  for (const auto& [id, depth] : depths) {
    if (!depth.deprecated)
      out.sample(static_cast<double>(depth.unsent), metric_label("app", depth.app));
  }
  out.family("tasks_in_progress", "gauge", "Tasks that hosts hold.");
  for (const auto& [id, depth] : depths) {
    if (!depth.deprecated)
      out.sample(static_cast<double>(depth.in_progress), metric_label("app", depth.app));
  }
}

}  // namespace

std::string project_metrics(db::Connection& connection,
                            const std::map<AppId, db::QueueDepth>& queues) {
  const db::Counters counters = db::total_counters(connection);
  Exposition out;
  expose_requests(out, counters);
  expose_tasks(out, counters, db::load_catalog(connection));
  expose_queues(out, queues);
  return out.text();
}

std::string server_metrics(std::span<const FindingCount> findings, bool database_up) {
  Exposition out;
  out.family("build_info", "gauge", "The release of Allot that answered.");
  out.sample(1, metric_label("version", ALLOT_VERSION));
  out.family("database_up", "gauge", "Whether the database answered this scrape.");
  out.sample(database_up ? 1 : 0);
  out.family("config_faults", "gauge", "Errors in the project's files.");
  out.sample(std::ranges::find(findings, "config_fault", &FindingCount::name)->errors);
  out.family("findings", "gauge", "What is wrong with the project. `allot check` tells more.");
  for (const auto& [name, errors, warnings] : findings) {
    out.sample(errors, metric_label("name", name) + ',' + metric_label("severity", "error"));
    out.sample(warnings, metric_label("name", name) + ',' + metric_label("severity", "warning"));
  }
  return out.text();
}

}  // namespace allot::observe
