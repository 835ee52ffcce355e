#include "web/pages/pages.h"

#include <charconv>
#include <string>

#include <fmt/ranges.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "db/reports/inspection.h"
#include "diagnose/findings/examination.h"
#include "observe/metrics/prometheus.h"
#include "observe/owner_token.h"
#include "project/catalog.h"
#include "web/pages/batch_page.h"
#include "web/pages/host_list_page.h"
#include "web/pages/host_page.h"
#include "web/pages/server_findings.h"
#include "web/pages/status_page.h"

namespace allot::web {
namespace {

// The id that the text starts with, or none.
HostId host_in(std::string_view text) {
  std::int64_t id = 0;
  std::from_chars(text.begin(), text.end(), id);
  return HostId{id};
}

// An admin's page has a connection of its own, and shows what has just been decided.
diagnose::Findings admins_findings(db::Database& database, const PageRequest& request) {
  return server_findings(request, [&] {
    db::Connection& connection = database.open(request.project.options.database);
    try {
      request.services.recorder.flush(connection, current_time());
    } catch (const db::Error& error) {
      if (error.is_outage()) throw;  // Why else it cannot write is among the findings.
    }
    return diagnose::surveyed_findings(connection, request.project, diagnose::Age::fresh);
  });
}

http::Response outage_page(const config::Project& project, const diagnose::Findings& findings) {
  http::Response response =
      html_page(project.options.long_name + " status", "outage_html",
                {{"project", project.options.long_name}, {"findings", findings_card(findings)}},
                seconds_between_loads);
  response.status = 503;
  return response;
}

std::vector<observe::FindingCount> count_findings(const diagnose::Findings& findings) {
  std::vector<observe::FindingCount> counts;
  for (const std::string_view name : diagnose::finding_names()) counts.push_back({name});
  for (const diagnose::Finding& finding : findings) {
    observe::FindingCount& count = counts.at(number(finding.kind));
    ++(finding.is_error() ? count.errors : count.warnings);
  }
  return counts;
}

}  // namespace

// Anybody may ask, so it gives the findings' names and nothing of their evidence.
http::Response health_page(const PageRequest& request) {
  const config::Options& options = request.project.options;
  const diagnose::Findings findings = server_findings(request, [&] {
    if (request.services.project.is_stopped()) return diagnose::Findings{};
    return request.services.for_pages.use(
        options.database, options.database_timeout, [&](db::Connection& connection) {
          return diagnose::surveyed_findings(connection, request.project, diagnose::Age::recent);
        });
  });
  if (findings.empty()) return plain_text(200, "ok");
  std::vector<std::string_view> names;
  for (const diagnose::Finding& finding : findings) {
    if (std::ranges::count(names, finding.name()) == 0) names.push_back(finding.name());
  }
  const bool is_down = diagnose::has_outage(findings);
  const char* state = findings.front().is_error() ? "degraded" : "ok";
  return plain_text(is_down ? 503 : 200,
                    fmt::format("{}: {}", is_down ? "down" : state, fmt::join(names, " ")));
}

http::Response owner_log_page(const PageRequest& request) {
  Services& services = request.services;
  if (services.project.is_stopped()) return plain_text(503, "shut down for maintenance");
  const config::Options& options = request.project.options;
  http::Response unknown = plain_text(404, "There is no such log.");
  const auto token = request.form.find("token");
  if (options.owner_log_url.empty() || token == request.form.end()) return unknown;
  return services.for_pages.use(
      options.database, options.database_timeout, [&](db::Connection& connection) {
        const HostId host = host_in(token->second);
        const std::string key = db::owner_key(connection, host);
        if (key.empty() || !same_secret(token->second, observe::owner_token(key, host)))
          return unknown;
        services.recorder.flush(connection, current_time());
        return owner_page(connection, project::read_catalog(connection, request.project), host);
      });
}

http::Response metrics_page(const PageRequest& request) {
  db::Database database;
  const diagnose::Findings findings = admins_findings(database, request);
  std::string of_project;
  try {
    if (!diagnose::lacks_its_database(findings)) {
      db::Connection& connection = database.open(request.project.options.database);
      of_project = observe::project_metrics(
          connection,
          diagnose::census_of(connection, request.project, diagnose::Age::fresh).queues);
    }
  } catch (const db::Error&) {  // NOLINT(bugprone-empty-catch): `database_up` says so.
  }
  return {"text/plain; version=0.0.4; charset=utf-8",
          observe::server_metrics(count_findings(findings), !of_project.empty()) + of_project};
}

http::Response admin_page(const PageRequest& request) {
  db::Database database;
  const diagnose::Findings findings = admins_findings(database, request);
  if (diagnose::lacks_its_database(findings)) return outage_page(request.project, findings);
  try {
    const View view(request, database.open(request.project.options.database));
    if (request.form.contains("host")) return host_page(view, HostId{view.id("host")});
    if (request.form.contains("hosts")) return host_list_page(view);
    if (request.form.contains("batch")) return batch_page(view);
    return status_page(view, findings);
  } catch (const db::Error& error) {
    return outage_page(request.project,
                       {diagnose::unreachable_database(request.project, error.what())});
  }
}

}  // namespace allot::web
