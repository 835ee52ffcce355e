// The commands for jobs and batches. Each prints its result, or throws with a message for the user.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"
#include "project/batches/retry.h"
#include "project/sweeps/sweep.h"

namespace allot::batches {

using cli::Context;

// What is typed for `allot submit`. The jobs, the shared inputs and the templates of `spec` are
// still to be filled in from the rest.
struct SubmitRequest {
  project::BatchSpec spec;
  project::Sweep sweep;
  std::optional<std::string> command_line;
  std::vector<fs::path> inputs;
  fs::path input_template;  // These default to templates/<app>_in and _out, where those exist.
  fs::path output_template;
  bool has_output_limit = false;
  bool dry_run = false;
};

void submit(const Context& context, SubmitRequest request);

// Watching.

void show_status(const Context& context, const std::string& batch);

// `state` is empty for all of them.
void list_jobs(const Context& context, const std::string& batch, const std::string& state);

void show_logs(const Context& context, const std::string& job);

void explain(const Context& context, const std::string& batch, std::size_t hosts_tried);

// Copies the outputs if there is a `folder`. Then throws unless every job has its answer.
void wait(const Context& context, const std::string& name, Seconds timeout, const fs::path& folder);

// Changing. The names are those of batches or of jobs.

void cancel(const Context& context, const std::vector<std::string>& names);
void retry(const Context& context, const std::vector<std::string>& names,
           const project::NewLimits& limits);
void remove(const Context& context, const std::string& batch, bool confirmed);

}  // namespace allot::batches
