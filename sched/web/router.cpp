#include "web/router.h"

#include <algorithm>

#include "base/text.h"
#include "project/init.h"
#include "web/auth.h"

namespace allot::web {
namespace {

// A stock site keeps those addresses for itself, so nobody can get past its invitation codes by way
// of the scheduler.
bool is_under_master_url(const config::Project* project, std::string_view path,
                         const Route& route) {
  if (project == nullptr || !route.exists_in(*project)) return false;
  const std::string own = http::Url(project::under(project->options.master_url, route.name)).path;
  return route.place == Route::Place::folder ? path.starts_with(own) : path == own;
}

}  // namespace

Router::Router(ProjectContext& project, observe::Recorder& recorder, rpc::Handler& scheduler,
               int threads)
    : services_{project, recorder, scheduler},
      page_seats_(std::max(4, threads)),
      account_seats_(std::max(4, threads)) {}

const Route& Router::route_for(const http::Exchange& exchange) const {
  const Route::Method method = exchange.is_get() ? Route::Method::get : Route::Method::post;
  const std::string_view path = exchange.path();
  const std::string_view name = path.substr(path.rfind('/') + 1);
  for (const Route& route : routes()) {
    const bool has_name =
        route.place == Route::Place::folder ? contains(path, route.name) : route.name == name;
    if (!has_name || (route.method != method && route.method != Route::Method::any)) continue;
    if (route.place == Route::Place::program ||
        is_under_master_url(services_.project.current().get(), path, route))
      return route;
  }
  return exchange.is_get() ? unknown_page : scheduler_route;
}

void Router::respond(const http::Exchange& exchange, const http::Deliver& deliver) {
  const Route& route = route_for(exchange);
  if (const auto* stream = std::get_if<StreamHandler>(&route.handler)) {
    (*stream)(services_, exchange, deliver);
    return;
  }
  http::Response page = make_page(route, exchange);
  page.headers += "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n";
  deliver(page);
}

http::Response Router::make_page(const Route& route, const http::Exchange& exchange) {
  const auto project = services_.project.current();
  if (!project) return plain_text(503, "down: config_fault");
  if (route.caller == Route::Caller::admin) {
    if (auto refusal = refuse_unless_admin(exchange, *project)) return std::move(*refusal);
  }
  http::Form form = http::decode_form(exchange["QUERY_STRING"]);
  if (!exchange.is_get()) form.merge(http::decode_form(exchange.body(route.body_limit)));

  // Only now, so that a slow sender holds none.
  const Seat seat(route.caller == Route::Caller::account ? account_seats_ : page_seats_);
  if (!seat) return plain_text(503, "the server is busy");
  try {
    return std::get<PageHandler>(route.handler)({exchange, *project, std::move(form), services_});
  } catch (const db::Error&) {
    return plain_text(503, "the database is unavailable");
  }
}

}  // namespace allot::web
