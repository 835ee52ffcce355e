#include "server/routes.h"

#include "wire/request.h"

namespace allot::server {

std::string respond(service::Scheduler& scheduler, const http::Exchange& exchange) {
  const std::string_view method = exchange["REQUEST_METHOD"];
  if (method == "GET" || method == "HEAD") {
    return http::Response{"text/plain",
                          "This is a BOINC scheduler. Clients POST their requests here.\n"}
        .text();
  }
  // One byte past the limit is enough to refuse it.
  const std::string body = exchange.body(wire::max_request_bytes + 1);
  return http::Response{"text/xml", scheduler.answer(body, exchange["REMOTE_ADDR"])}.text();
}

}  // namespace allot::server
