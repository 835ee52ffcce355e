// The route table. The router and the lines for nginx and Apache are both made from it.
#include "web/route.h"

#include <array>

#include "api/endpoints.h"
#include "web/account_pages.h"
#include "web/pages/pages.h"
#include "web/pages/public_pages.h"
#include "web/submitters/api_handler.h"
#include "web/submitters/stock/routes.h"
#include "web/upload_handler.h"
#include "wire/limits.h"

namespace allot::web {
namespace {

using enum Route::Method;
using enum Route::Place;
using enum Route::Caller;

constexpr bool blocks = true;
constexpr bool at_once = false;
constexpr bool not_on_stock = true;
constexpr std::size_t form_bytes = 8192;

void banner(Services& services, const http::Exchange& exchange, const http::Deliver& deliver) {
  // It may be the master URL, whose page the web server then has to supply.
  if (exchange.path().ends_with('/') && !services.project.current()) {
    deliver(plain_text(503, "down: config_fault"));
    return;
  }
  deliver({"text/plain", "This is a BOINC scheduler. Clients POST their requests here.\n"});
}

void not_found(Services& /*services*/, const http::Exchange& /*exchange*/,
               const http::Deliver& deliver) {
  deliver(plain_text(404, "There is no such page."));
}

void scheduler_rpc(Services& services, const http::Exchange& exchange,
                   const http::Deliver& deliver) {
  services.scheduler.respond(exchange, deliver);
}

constexpr std::array route_table{
    Route{any, folder, api::folder, submitter, blocks, Route::unlimited, serve_api},
    Route{post, program, "file_upload_handler", anyone, blocks, Route::unlimited, receive_upload},
    Route{get, program, "health", anyone, blocks, 0, health_page},
    Route{get, program, "log", anyone, blocks, 0, owner_log_page},
    Route{get, program, "status", admin, blocks, 0, admin_page},
    Route{get, program, "metrics", admin, blocks, 0, metrics_page},
    Route{any, site, "get_project_config.php", anyone, blocks, form_bytes, get_project_config},
    Route{any, site, "create_account.php", account, blocks, form_bytes, create_account},
    Route{any, site, "lookup_account.php", account, blocks, form_bytes, lookup_account},
    Route{get, site, "login_token_lookup.php", account, blocks, 0, look_up_login_token},
    Route{get, site, "account_finish.php", account, blocks, 0, welcome_page},
    Route{get, site, "get_passwd.php", anyone, blocks, 0, lost_password_page},
    Route{post, site, "submit_rpc_handler.php", submitter, blocks, stock::longest_rpc_body,
          stock::submit_rpc_handler, not_on_stock},
    Route{post, site, "job_file.php", submitter, blocks, Route::unlimited, stock::job_file,
          not_on_stock},
    Route{get, site, "get_output.php", submitter, blocks, 0, stock::get_output, not_on_stock},
    Route{any, site, "server_status.php", anyone, blocks, form_bytes, stock::server_status,
          not_on_stock},
    Route{get, site, "", anyone, blocks, 0, master_page},
    Route{get, program, "", anyone, at_once, 0, banner},
    Route{get, program, "cgi", anyone, at_once, 0, banner},
    Route{get, program, "fcgi", anyone, at_once, 0, banner},
    Route{get, program, "file_upload_handler", anyone, at_once, 0, banner},
};

}  // namespace

constexpr Route scheduler_route{post,         program, "", anyone, at_once, wire::max_request_bytes,
                                scheduler_rpc};
constexpr Route unknown_page{get, program, "", anyone, at_once, 0, not_found};

std::span<const Route> routes() { return route_table; }

http::Response plain_text(int status, std::string_view line) {
  return {"text/plain; charset=utf-8", std::string(line) + '\n', status};
}

}  // namespace allot::web
