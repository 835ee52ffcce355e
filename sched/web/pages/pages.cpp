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

http::Response plain_text(int status, std::string_view line) {
  return {"text/plain; charset=utf-8", std::string(line) + '\n', status};
}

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

// As a bearer token, or as the password of any user name.
bool gives_password(std::string_view authorization, std::string_view password) {
  const std::string scheme = lower(authorization.substr(0, authorization.find(' ')));
  const std::string_view given = trim(after(authorization, " "));
  if (scheme == "bearer") return same_secret(given, password);
  return scheme == "basic" && same_secret(after(from_base64(given), ":"), password);
}

}  // namespace

template <class Use>
auto Pages::with_public_connection(const config::Project& project, const Use& use) {
  const std::scoped_lock lock(public_mutex_);
  // A kept connection may have died of old age.
  for (bool was_open = public_database_.is_open();; was_open = false) {
    try {
      return use(public_database_.open(project.options.database, project.options.database_timeout));
    } catch (const db::Error&) {
      public_database_.close();
      if (!was_open) throw;
    }
  }
}

http::Response Pages::get(const http::Exchange& exchange, const config::Project* project,
                          bool stopped) {
  http::Response response;
  try {
    response = route(exchange, project, stopped);
  } catch (const db::Error&) {
    response = plain_text(503, "the database is unavailable");
  }
  response.headers += "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n";
  return response;
}

http::Response Pages::route(const http::Exchange& exchange, const config::Project* project,
                            bool stopped) {
  const std::string_view path = exchange.path();
  const std::string_view page = path.substr(path.rfind('/') + 1);
  const bool for_admins = page == "status" || page == "metrics";
  if (!for_admins && page != "health" && page != "log")
    return {"text/plain", "This is a BOINC scheduler. Clients POST their requests here.\n"};
  if (project == nullptr) return plain_text(503, "the configuration is unusable");

  const http::Form query = http::decode_form(exchange["QUERY_STRING"]);
  if (!for_admins) {
    if (stopped) return plain_text(503, "shut down for maintenance");
    return page == "health" ? health(*project) : owner_log(*project, query);
  }
  const std::string& password = project->options.status_password;
  if (password.empty())
    return plain_text(403, "This page is closed. <allot_status_password> in config.xml opens it.");
  if (!gives_password(exchange["HTTP_AUTHORIZATION"], password)) {
    http::Response response =
        plain_text(401, "Give any user name, and the <allot_status_password> of config.xml.");
    response.headers = "WWW-Authenticate: Basic realm=\"Allot\", charset=\"UTF-8\"\r\n";
    return response;
  }
  return page == "metrics" ? metrics(*project) : status(*project, query, stopped);
}

http::Response Pages::health(const config::Project& project) {
  with_public_connection(project, db::ping);
  return plain_text(200, "ok");
}

http::Response Pages::owner_log(const config::Project& project, const http::Form& query) {
  http::Response unknown = plain_text(404, "There is no such log.");
  const auto token = query.find("token");
  if (project.options.owner_log_url.empty() || token == query.end()) return unknown;
  return with_public_connection(project, [&](db::Connection& connection) {
    const HostId host = host_in(token->second);
    const std::string key = db::owner_key(connection, host);
    if (key.empty() || !same_secret(token->second, observe::owner_token(key, host))) return unknown;
    recorder_.flush(connection, current_time());
    return owner_page(connection, host);
  });
}

http::Response Pages::metrics(const config::Project& project) {
  http::Response response{"text/plain; version=0.0.4; charset=utf-8"};
  try {
    db::Database database;
    db::Connection& connection = database.open(project.options.database);
    recorder_.flush(connection, current_time());
    response.body = observe::server_metrics(project, true) + observe::project_metrics(connection);
  } catch (const db::Error&) {
    response.body = observe::server_metrics(project, false);
  }
  return response;
}

http::Response Pages::status(const config::Project& project, const http::Form& query,
                             bool stopped) {
  try {
    db::Database database;
    db::Connection& connection = database.open(project.options.database);
    recorder_.flush(connection, current_time());
    if (query.contains("host")) return host_page(connection, host_in(query.at("host")));
    return status_page(connection, project, stopped, number_in(query, "hours"), current_time());
  } catch (const db::Error& error) {
    return plain_text(503, fmt::format("The database is unavailable: {}", error.what()));
  }
}

}  // namespace allot::web
