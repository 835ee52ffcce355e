// A submission, as a value.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "project/jobs/figures.h"
#include "project/jobs/input_template.h"
#include "project/results/templates.h"
#include "project/submitters/requester.h"
#include "project/sweeps/command_line.h"

namespace allot::project {

struct InputSpec {
  fs::path source;   // A file, or a folder with everything in it.
  std::string name;  // In the job's folder; "." is that folder itself. A template has its own.
};

struct JobSpec {
  std::string label;  // What tells it from the others, in its name. One job alone needs none.
  Arguments arguments;
  std::vector<InputSpec> inputs;
  std::string input;  // The name of the file or folder that it is made from,
  std::string row;    // or its row of a table, as a JSON object.

  // Each of these outranks what the batch has.
  std::string name;  // The whole of it.
  std::optional<double> estimate;
  std::optional<double> priority;
  std::shared_ptr<const InputTemplate> input_template;
  std::shared_ptr<const OutputTemplate> output_template;

  [[nodiscard]] std::string name_with(const std::string& stem) const {
    if (!name.empty()) return name;
    return label.empty() ? stem : stem + '_' + label;
  }
};

// Millions of jobs are described one at a time. `at` is called from any thread, and repeatedly.
struct JobList {
  std::size_t size = 1;
  std::function<JobSpec(std::size_t index)> at = [](std::size_t) { return JobSpec{}; };
  std::vector<std::string> warnings;
};

struct BatchSpec {
  std::string app;
  std::string job_name;  // The batch's name if empty. Each job's label is appended.

  // A batch that is named here may be submitted again: the jobs that it has are passed over. An
  // empty name is taken from the jobs, or made up. With none, the jobs are in no batch.
  std::optional<std::string> batch;
  UserId owner{};
  std::string job_class;

  // A submitter becomes the owner, and is held to its rights and its quota. It gives its own names.
  Requester requester;
  // A submission to a batch whose name is made up doubles nothing when it is repeated with this.
  std::string request_id;

  JobList jobs;
  std::vector<InputSpec> shared_inputs;
  // The sources of jobs' own inputs that several of them have. Each is published once.
  std::set<fs::path> common_files;
  std::vector<std::string> outputs;  // Files, folders or patterns.
  Bytes output_limit{1e8};
  Figures figures;
  int version = 0;  // The number of the only version that is to run the jobs, if there is one.
  bool trusted_only = false;
  bool resumable = false;

  std::optional<InputTemplate> input_template;
  std::optional<OutputTemplate> output_template;  // Unless there are `outputs`.

  [[nodiscard]] Figures figures_for(const JobSpec& job) const {
    Figures asked = figures;
    if (job.estimate) asked.estimate = job.estimate;
    if (job.priority) asked.priority = job.priority;
    return asked;
  }

  // Null if the job has none.
  [[nodiscard]] const InputTemplate* template_for(const JobSpec& job) const {
    if (job.input_template) return job.input_template.get();
    return input_template ? &*input_template : nullptr;
  }
};

}  // namespace allot::project
