// The commands that look into a project. Each prints its result, and throws if it fails.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/session.h"

namespace allot::inquiry {

// Throws, after listing them, if it finds errors.
void check(const cli::Context& context, const fs::path& candidate);

void status(const cli::Context& context);

struct HostQuery {
  std::string name;
  std::string email;
  bool failing = false;
  bool silent = false;
};

void list_hosts(const cli::Context& context, const HostQuery& query);

enum class HostChange : std::uint8_t { block, drain, wind_down, restore };

void change_host(const cli::Context& context, HostId id, HostChange change);

// Of one app, or of every one if `app` is empty.
void list_versions(const cli::Context& context, const std::string& app, bool all);

void list_reservations(const cli::Context& context);

// At most one of the first three is set.
struct Question {
  fs::path request;
  std::int64_t host = 0;
  std::string job;

  std::vector<std::string> changes;  // Each "name=value".
  std::string
      user;  // An address or an id. It stands in for the key of a request file, or is the subject.
  std::uint64_t seed = 1;
  bool with_log = false;
  std::size_t hosts_tried = 100;  // For a job.
};

void explain(const cli::Context& context, const Question& question);
void explain_job(const cli::Context& context, const Question& question);

}  // namespace allot::inquiry
