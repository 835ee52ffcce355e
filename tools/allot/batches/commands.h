// The commands for jobs and batches. Each prints its result, or throws with a message for the user.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/session.h"
#include "project/batches/retry.h"
#include "project/sweeps/request.h"

namespace allot::batches {

using cli::Context;

void submit(const Context& context, project::SubmitRequest request);

// Watching.

void show_status(const Context& context, const std::string& batch);

// For a submitter: its newest batches, and its quota.
void show_account(const Context& context);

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
