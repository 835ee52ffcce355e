// `allot check`, `explain` and `reservations`. Each prints its result, and throws if it fails.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/session.h"

namespace allot::diagnose {

// Throws, after listing them, if it finds errors.
void check(const cli::Context& context);

void list_reservations(const cli::Context& context);

// One of the first three is set.
struct Question {
  fs::path request;
  std::int64_t host = 0;
  std::string job;

  std::vector<std::string> changes;  // Each "name=value".
  std::int64_t user = 0;             // Stands in for the key of a request file.
  std::uint64_t seed = 1;
  bool with_log = false;
  std::size_t hosts_tried = 100;  // For a job.
};

void explain(const cli::Context& context, const Question& question);
void explain_job(const cli::Context& context, const Question& question);

}  // namespace allot::diagnose
