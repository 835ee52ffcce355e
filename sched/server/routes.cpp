#include "server/routes.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "wire/request.h"

namespace allot::server {
namespace {

std::string_view variable(const Exchange& exchange, const char* name) {
  const char* value = exchange.variable(name);
  return value != nullptr ? value : "";
}

// A chunked body comes without a length. One byte past the limit is enough to refuse it.
std::string read_body(const Exchange& exchange) {
  constexpr double most = wire::max_request_bytes + 1;
  const double announced = to_number(variable(exchange, "CONTENT_LENGTH")).value_or(most);
  const auto wanted = static_cast<std::size_t>(std::clamp(announced, 0.0, most));
  std::string body;
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): filled before it is read.
  while (body.size() < wanted) {
    const std::size_t got =
        exchange.read(std::span(buffer).first(std::min(buffer.size(), wanted - body.size())));
    if (got == 0) break;
    body.append(buffer.data(), got);
  }
  return body;
}

std::string response(std::string_view type, std::string_view body) {
  return fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}", type, body.size(), body);
}

}  // namespace

std::string respond(service::Scheduler& scheduler, const Exchange& exchange) {
  const std::string_view method = variable(exchange, "REQUEST_METHOD");
  if (method == "GET" || method == "HEAD") {
    return response("text/plain", "This is a BOINC scheduler. Clients POST their requests here.\n");
  }
  return response("text/xml",
                  scheduler.answer(read_body(exchange), variable(exchange, "REMOTE_ADDR")));
}

}  // namespace allot::server
