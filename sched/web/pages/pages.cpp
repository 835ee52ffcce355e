#include "web/pages/pages.h"

#include <charconv>
#include <string>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "db/reports/inspection.h"
#include "observe/metrics/prometheus.h"
#include "observe/owner_token.h"
#include "web/pages/host_page.h"
#include "web/pages/status_page.h"

namespace allot::web {
namespace {

double number_in(const http::Form& query, std::string_view name) {
  const auto found = query.find(name);
  return found == query.end() ? 0 : to_number(found->second).value_or(0);
}

// The id that the text starts with, or none.
HostId host_in(std::string_view text) {
  std::int64_t id = 0;
  std::from_chars(text.begin(), text.end(), id);
  return HostId{id};
}

http::Response under_maintenance() { return plain_text(503, "shut down for maintenance"); }

// An admin's page has a connection of its own, and shows what has just been decided.
db::Connection& open_for_admin(db::Database& database, const PageRequest& request) {
  db::Connection& connection = database.open(request.project.options.database);
  request.services.recorder.flush(connection, current_time());
  return connection;
}

}  // namespace

http::Response health_page(const PageRequest& request) {
  if (request.services.project.is_stopped()) return under_maintenance();
  const config::Options& options = request.project.options;
  request.services.for_pages.use(options.database, options.database_timeout, db::ping);
  return plain_text(200, "ok");
}

http::Response owner_log_page(const PageRequest& request) {
  Services& services = request.services;
  if (services.project.is_stopped()) return under_maintenance();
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
        return owner_page(connection, host);
      });
}

http::Response metrics_page(const PageRequest& request) {
  http::Response response{"text/plain; version=0.0.4; charset=utf-8"};
  try {
    db::Database database;
    db::Connection& connection = open_for_admin(database, request);
    response.body =
        observe::server_metrics(request.project, true) + observe::project_metrics(connection);
  } catch (const db::Error&) {
    response.body = observe::server_metrics(request.project, false);
  }
  return response;
}

http::Response admin_page(const PageRequest& request) {
  try {
    db::Database database;
    db::Connection& connection = open_for_admin(database, request);
    if (request.form.contains("host"))
      return host_page(connection, host_in(request.form.at("host")));
    return status_page(connection, request.project, request.services.project.is_stopped(),
                       number_in(request.form, "hours"), current_time());
  } catch (const db::Error& error) {
    return plain_text(503, fmt::format("The database is unavailable: {}", error.what()));
  }
}

}  // namespace allot::web
