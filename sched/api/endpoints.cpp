#include "api/endpoints.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "api/changes.h"
#include "api/files.h"
#include "api/jobs.h"
#include "api/submitting.h"
#include "api/watching.h"
#include "base/text.h"
#include "wrapping/instructions.h"

namespace allot::api {
namespace {

using project::SubmitError;

constexpr auto endpoint_table = std::to_array<Endpoint>({
    {Operation::description, "GET", "openapi.json", "", nullptr},
    {Operation::account, "GET", "account", "", show_account},
    {Operation::list_batches, "GET", "batches", "after limit", list_batches},
    {Operation::submit, "POST", "batches", "", take_submission},
    {Operation::batch, "GET", "batches/{batch}", "", show_batch},
    {Operation::delete_batch, "DELETE", "batches/{batch}", "", delete_batch},
    {Operation::progress, "GET", "batches/{batch}/progress", "", show_progress},
    {Operation::explanation, "GET", "batches/{batch}/explanation", "hosts", explain_batch},
    {Operation::list_jobs, "GET", "batches/{batch}/jobs", "after limit outputs state", list_jobs},
    {Operation::bundle_outputs, "POST", "batches/{batch}/outputs", "", bundle_outputs},
    {Operation::output, "GET", "batches/{batch}/outputs/{job}/{path}", "", nullptr},
    {Operation::job, "GET", "jobs/{job}", "", show_job},
    {Operation::cancel, "POST", "cancel", "", cancel},
    {Operation::retry, "POST", "retry", "", retry},
    {Operation::query_files, "POST", "files/query", "", query_files},
    {Operation::add_files, "POST", "files", "", add_files},
    {Operation::put_file, "PUT", "files/{sha256}", "offset size", nullptr},
});

constexpr auto error_table = std::to_array<ErrorType>({
    {SubmitError::Kind::invalid, "invalid", 400},
    {SubmitError::Kind::unauthorized, "unauthorized", 401},
    {SubmitError::Kind::forbidden, "forbidden", 403},
    {SubmitError::Kind::insecure, "insecure", 403},
    {SubmitError::Kind::over_quota, "over_quota", 403},
    {SubmitError::Kind::not_found, "not_found", 404},
    {SubmitError::Kind::conflict, "conflict", 409},
    {SubmitError::Kind::missing_files, "missing_files", 409},
    {SubmitError::Kind::too_large, "too_large", 413},
    {SubmitError::Kind::unsupported, "unsupported", 422},
    {SubmitError::Kind::busy, "busy", 503},
    {SubmitError::Kind::no_room, "no_room", 507},
});

// The names that the path has in place of the pattern's braces, if it fits.
std::optional<std::vector<std::string>> names_in(std::string_view path, std::string_view pattern) {
  std::vector<std::string> names;
  bool has_more = true;
  for (const std::string_view wanted : split(pattern, "/")) {
    const std::string_view part = wanted == "{path}" ? path : path.substr(0, path.find('/'));
    if (wanted.starts_with('{') ? part.empty() : part != wanted) return std::nullopt;
    if (wanted.starts_with('{')) names.push_back(wrapping::percent_decoded(part));
    has_more = part.size() < path.size();
    path.remove_prefix(part.size() + (has_more ? 1 : 0));
  }
  return has_more ? std::nullopt : std::optional(names);
}

}  // namespace

std::string Call::text(std::string_view name) const {
  const auto found = query.find(name);
  return found != query.end() ? found->second : "";
}

std::uint64_t Call::whole(std::string_view name, std::uint64_t usual, std::uint64_t least,
                          std::uint64_t most) const {
  const std::string digits = text(name);
  if (digits.empty()) return usual;
  std::uint64_t value = 0;
  const char* end = std::to_address(digits.end());
  const auto read = std::from_chars(digits.data(), end, value);
  if (read.ec == std::errc{} && read.ptr == end && value >= least && value <= most) return value;
  throw SubmitError(SubmitError::Kind::invalid,
                    fmt::format("{} must be a whole number from {} to {}", name, least, most));
}

bool Call::flag(std::string_view name) const {
  const std::string word = lower(text(name));
  if (word.empty() || word == "true" || word == "false") return word == "true";
  throw SubmitError(SubmitError::Kind::invalid, fmt::format("{} must be true or false", name));
}

const db::Submitter& Desk::submitter() const {
  if (!requester.submitter) throw std::logic_error("this call is for a submitter");
  return *requester.submitter;
}

std::string Desk::retold(std::string_view text) const {
  if (!requester.submitter) return std::string(text);
  return requester.retold(replace_all(text, (project.directory / "").native(), ""));
}

std::span<const Endpoint> endpoints() { return endpoint_table; }

const Endpoint& endpoint_of(Operation operation) {
  return *std::ranges::find(endpoint_table, operation, &Endpoint::operation);
}

Call call_at(std::string_view method, std::string_view path, http::Form query) {
  for (const Endpoint& endpoint : endpoint_table) {
    auto names = endpoint.method == method ? names_in(path, endpoint.path) : std::nullopt;
    if (!names) continue;
    const std::vector<std::string_view> known = split(endpoint.parameters, " ");
    for (const auto& [name, value] : query) {
      if (std::ranges::count(known, name) > 0) continue;
      throw SubmitError(SubmitError::Kind::invalid,
                        fmt::format("this call has no parameter {}", head(name, 100)));
    }
    return {endpoint.operation, std::move(*names), std::move(query)};
  }
  throw SubmitError(SubmitError::Kind::not_found,
                    fmt::format("there is no such call; {}openapi.json lists them", folder));
}

std::string address_of(const Call& call) {
  std::string address;
  auto name = call.names.begin();
  for (const std::string_view part : split(endpoint_of(call.operation).path, "/")) {
    if (!address.empty()) address += '/';
    if (!part.starts_with('{')) {
      address += part;
      continue;
    }
    const std::string escaped = wrapping::percent_encoded(*name++);
    address += part == "{path}" ? escaped : replace_all(escaped, "/", "%2F");
  }
  return call.query.empty() ? address : address + '?' + http::encode_form(call.query);
}

std::string_view description() {
  return
#include "embedded/openapi.inc"
      ;
}

std::span<const ErrorType> error_types() { return error_table; }

}  // namespace allot::api
