#include "web/submitters/api_handler.h"

#include <algorithm>
#include <fstream>

#include "api/files.h"
#include "api/limits.h"
#include "base/digest.h"
#include "base/text.h"

namespace allot::web {
namespace {

using project::SubmitError;

constexpr const char* json_type = "application/json";

http::Response api_error(int status, std::string_view type, const std::string& message) {
  const api::Json error{{"type", type},
                        {"message", printable(valid_utf8(std::string(head(message, 2000))))}};
  http::Response response{json_type, api::to_wire({{"error", error}}) + '\n', status};
  if (status == 401) response.headers = "WWW-Authenticate: Bearer\r\n";
  if (status == 503) response.headers = "Retry-After: 5\r\n";
  return response;
}

api::Json json_body(const http::Exchange& exchange) {
  const bool is_announced_too_long = exchange.announced_size().value_or(0) > api::most_body_bytes;
  const std::string text = is_announced_too_long ? "" : exchange.body(api::most_body_bytes + 1);
  if (is_announced_too_long || text.size() > api::most_body_bytes) {
    throw SubmitError(SubmitError::Kind::too_large,
                      fmt::format("a request's JSON can have {} bytes", api::most_body_bytes));
  }
  return api::from_wire(text, api::Message::request);
}

// Of the ranges that HTTP knows, only "bytes=N-" is needed to resume. Any other gets the whole
// file.
http::Response file_response(const fs::path& path, std::string_view range) {
  const std::uintmax_t size = fs::file_size(path);
  const auto start = range.starts_with("bytes=") && range.ends_with('-')
                         ? to_number(range.substr(6, range.size() - 7))
                         : std::nullopt;
  const bool is_partial = start && *start >= 0;
  if (is_partial && *start >= static_cast<double>(size))
    return api_error(416, "invalid", fmt::format("the file has only {} bytes", size));
  const auto from = is_partial ? static_cast<std::uintmax_t>(*start) : 0;
  http::Response response{.type = "application/octet-stream",
                          .status = is_partial ? 206 : 200,
                          .stream_size = size - from};
  if (is_partial)
    response.headers = fmt::format("Content-Range: bytes {}-{}/{}\r\n", from, size - 1, size);
  response.stream = [path, from, size](const http::Sink& sink) {
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(from));
    std::vector<char> block(std::size_t{1} << 18U);
    for (std::uintmax_t left = size - from; left > 0;) {
      const std::size_t count = std::min<std::uintmax_t>(left, block.size());
      if (!file.read(block.data(), static_cast<std::streamsize>(count)))
        throw std::runtime_error("cannot read " + path.string());
      sink({block.data(), count});
      left -= count;
    }
  };
  return response;
}

bool changes_jobs(api::Operation operation) {
  using api::Operation;
  return operation == Operation::submit || operation == Operation::cancel ||
         operation == Operation::retry || operation == Operation::delete_batch;
}

http::Response answer_call(Services& services, const http::Exchange& exchange,
                           project::Requester& requester) {
  api::Call call = api::call_at(exchange.is_get() ? "GET" : exchange["REQUEST_METHOD"],
                                after(exchange.path(), api::folder),
                                http::decode_form(exchange["QUERY_STRING"]));
  if (call.operation == api::Operation::description)
    return {json_type, std::string(api::description())};

  const std::string_view authorization = exchange["HTTP_AUTHORIZATION"];
  const std::string_view given =
      lower(authorization).starts_with("bearer ") ? trim(after(authorization, " ")) : "";
  Reception::Visit visit(services.reception, services.project.current(), exchange,
                         [&](std::string_view key) { return same_secret(given, key); });
  requester = visit.requester();
  const api::Desk desk{visit.connection(), visit.project(), requester};
  if (call.operation == api::Operation::output)
    return file_response(api::output_file(desk, call), exchange["HTTP_RANGE"]);
  const api::Endpoint& endpoint = api::endpoint_of(call.operation);
  if (endpoint.method == "POST") call.body = json_body(exchange);
  api::Json reply = call.operation == api::Operation::put_file
                        ? api::put_file(desk, call, body_reader(exchange))
                        : endpoint.serve(desk, call);
  if (changes_jobs(call.operation) && !reply.contains("dry_run")) {
    log_change(services.project, visit.submitter(),
               fmt::format("{} {}{}: {}", endpoint.method, api::address_of(call),
                           call.body.contains("names")
                               ? ' ' + std::string(head(api::to_wire(call.body["names"]), 300))
                               : "",
                           api::to_wire(reply)));
  }
  return {json_type, api::to_wire(std::move(reply)) + '\n'};
}

}  // namespace

void serve_api(Services& services, const http::Exchange& exchange, const http::Deliver& deliver) {
  project::Requester requester;
  http::Response response;
  try {
    response = answer_call(services, exchange, requester);
  } catch (const std::exception&) {
    if (const auto refusal = refusal_for(requester, services.project)) {
      const auto type =
          std::ranges::find(api::error_types(), refusal->kind(), &api::ErrorType::kind);
      response = api_error(type->status, type->name, refusal->what());
    } else {
      response =
          api_error(500, "internal", "the server has failed; the admin finds why in its log");
    }
  }
  deliver_privately(deliver, std::move(response));
}

}  // namespace allot::web
