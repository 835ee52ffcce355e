// The operations on batches, and their addresses. The commands make the same calls on the server as
// from afar. docs/reference/openapi.json describes each.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "base/http.h"
#include "config/project.h"
#include "project/jobs/submit_error.h"
#include "project/submitters/requester.h"

namespace allot::api {

inline constexpr std::string_view folder = "api/v1/";  // Under the master URL.

enum class Operation : std::uint8_t {
  description,
  account,
  list_batches,
  submit,
  batch,
  delete_batch,
  progress,
  explanation,
  list_jobs,
  bundle_outputs,
  output,
  job,
  cancel,
  retry,
  query_files,
  add_files,
  put_file,
};

struct Call {
  Operation operation{};
  std::vector<std::string> names;  // One for each pair of braces in its path.
  http::Form query;
  Json body;

  // The query's parameter. Both throw SubmitError for a faulty one.
  [[nodiscard]] std::uint64_t whole(std::string_view name, std::uint64_t usual, std::uint64_t least,
                                    std::uint64_t most) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
};

// Where a call is served, and for whom.
struct Desk {
  db::Connection& connection;
  const config::Project& project;
  project::Requester requester;

  // Throws for the admin, who has no account and no files to send.
  [[nodiscard]] const db::Submitter& submitter() const;

  // For a submitter, without the stored names and the project's place on the disk.
  [[nodiscard]] std::string retold(std::string_view text) const;
};

struct Endpoint {
  Operation operation;
  std::string_view method;
  std::string_view path;        // "{path}" at its end may hold slashes.
  std::string_view parameters;  // Of the query, with blanks between.

  // Null if the request or its reply is no JSON value.
  Json (*serve)(const Desk&, const Call&);
};

[[nodiscard]] std::span<const Endpoint> endpoints();
[[nodiscard]] const Endpoint& endpoint_of(Operation operation);

// `path` is as it was sent, from the API's folder. The call has no body yet. Throws SubmitError.
[[nodiscard]] Call call_at(std::string_view method, std::string_view path, http::Form query);

// The reverse, with the query.
[[nodiscard]] std::string address_of(const Call& call);

// The OpenAPI file.
[[nodiscard]] std::string_view description();

struct ErrorType {
  project::SubmitError::Kind kind;
  std::string_view name;
  int status;
};

[[nodiscard]] std::span<const ErrorType> error_types();

}  // namespace allot::api
