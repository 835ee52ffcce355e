#include "api/submission_reader.h"

#include <set>

#include "api/fields.h"
#include "api/limits.h"
#include "base/text.h"
#include "project/files/downloads.h"
#include "project/submitters/file_store.h"
#include "project/submitters/rights.h"

namespace allot::api {
namespace {

constexpr std::size_t most_inputs = 1000;  // A job's description holds fewer.
constexpr std::size_t longest_label = 60;

// They are worked through for each job, long before the first job is found to be too large.
void require_short_arguments(const project::SubmitRequest& request) {
  std::size_t bytes = request.command_line ? request.command_line->size() : 0;
  for (const std::string& argument : request.sweep.arguments) bytes += argument.size() + 1;
  if (bytes <= most_argument_bytes) return;
  throw project::SubmitError(
      project::SubmitError::Kind::too_large,
      fmt::format("the arguments take {} bytes, and the limit is {}; put some in an input file",
                  bytes, most_argument_bytes));
}

class SubmissionReader {
 public:
  SubmissionReader(const Json& body, fs::path workspace)
      : fields_(body, "",
                with_figures(FigureSet::all, {"app",          "batch",          "name",
                                              "request_id",   "dry_run",        "count",
                                              "each",         "table",          "jobs",
                                              "arguments",    "command_line",   "decimal_comma",
                                              "input_name",   "inputs",         "outputs",
                                              "output_limit", "input_template", "output_template",
                                              "resumable",    "trusted_only"})),
        workspace_(std::move(workspace)) {}

  RemoteSubmission read() && {
    fields_.exclude({"count", "each", "table", "jobs"});
    fields_.exclude({"arguments", "command_line"});
    fields_.exclude({"outputs", "output_template"});
    fields_.exclude({"output_limit", "output_template"});
    project::SubmitRequest& request = read_.request;
    request.dry_run = fields_.flag("dry_run");
    read_batch(request.spec);
    read_sweep(request.sweep);
    if (fields_.has("command_line")) request.command_line = fields_.text("command_line");
    require_short_arguments(request);
    request.has_output_limit = fields_.has("output_limit");
    for (project::InputSpec& input : read_inputs(fields_))
      request.inputs.push_back(std::move(input.source));
    read_jobs();
    read_.input_template = fields_.text("input_template");
    read_.output_template = fields_.text("output_template");
    return std::move(read_);
  }

 private:
  void read_batch(project::BatchSpec& spec) const {
    spec.app = fields_.required_text("app");
    spec.batch = fields_.text("batch");
    spec.job_name = fields_.text("name");
    spec.request_id = fields_.text("request_id");
    if (!spec.request_id.empty() && project::plain_name(spec.request_id) != spec.request_id)
      throw fields_.fault("request_id", "can have up to 120 letters, digits and \"_.+-\"");
    spec.outputs = fields_.texts("outputs", most_inputs);
    spec.output_limit = {fields_.number("output_limit", 1, 1e18).value_or(spec.output_limit.value)};
    spec.figures = read_figures(fields_);
    spec.resumable = fields_.flag("resumable");
    spec.trusted_only = fields_.flag("trusted_only");
  }

  void read_sweep(project::Sweep& sweep) {
    sweep.count = static_cast<std::size_t>(fields_.whole("count", 1, 1e15).value_or(1));
    sweep.arguments = fields_.texts("arguments", most_names);
    sweep.input_name = fields_.text("input_name");
    sweep.decimal_comma = fields_.flag("decimal_comma");
    if (const Json* each = fields_.find("each")) sweep.each = read_input(*each, "each.").source;
    if (const Json* table = fields_.find("table"))
      sweep.table = read_input(*table, "table.").source;
    if (!sweep.input_name.empty() && sweep.each.empty())
      throw fields_.fault("input_name", "needs each");
    if (sweep.decimal_comma && sweep.table.empty())
      throw fields_.fault("decimal_comma", "needs table");
    if (!sweep.table.empty() &&
        read_.layout.at(sweep.table.lexically_relative(workspace_)).sha256.empty())
      throw fields_.fault("table", "must be a file with its sha256");
  }

  void read_jobs() {
    std::vector<project::JobSpec>& jobs = read_.request.jobs;
    std::set<std::string> labels;
    for (const Json& item : fields_.list("jobs", project::most_jobs_of_a_submission)) {
      const Fields job(item, fields_.place_of("jobs", jobs.size()),
                       {"label", "arguments", "inputs"});
      const std::string label =
          job.has("label") ? job.text("label") : std::to_string(jobs.size() + 1);
      if (project::plain_name(label, longest_label) != label)
        throw job.fault(
            "label", fmt::format("can have up to {} letters, digits and \"_.+-\"", longest_label));
      if (!labels.insert(lower(label)).second) throw job.fault("label", "is that of another job");
      jobs.push_back({label, job.texts("arguments", most_names), read_inputs(job)});
    }
    if (fields_.has("jobs") && jobs.empty()) throw fields_.fault("jobs", "is empty");
  }

  std::vector<project::InputSpec> read_inputs(const Fields& owner) {
    std::vector<project::InputSpec> inputs;
    for (const Json& item : owner.list("inputs", most_inputs))
      inputs.push_back(read_input(item, owner.place_of("inputs", inputs.size())));
    return inputs;
  }

  project::InputSpec read_input(const Json& json, std::string place) {
    const Fields input(json, std::move(place), {"name", "sha256", "size", "executable", "entries"});
    input.exclude({"sha256", "entries"});
    const std::string name = input.required_text("name");
    if (!is_inner_path(name) || contains(name, "/"))
      throw input.fault("name", "must be one file's, without a folder");
    const std::string path = fmt::format("{}/{}", inputs_++, name);
    add(input, path, input.has("entries"));
    std::size_t index = 0;
    for (const Json& item : input.list("entries", most_paths)) {
      const Fields entry(item, input.place_of("entries", index++),
                         {"path", "sha256", "size", "executable", "folder"});
      const std::string inner = entry.required_text("path");
      if (!is_inner_path(inner))
        throw entry.fault("path", "must stay inside its folder, and be at most 1024 bytes long");
      add(entry, fmt::format("{}/{}", path, inner), entry.flag("folder"));
    }
    return {workspace_ / path, name};
  }

  void add(const Fields& given, const std::string& path, bool is_folder) {
    const Placement placement{is_folder, given.text("sha256"),
                              static_cast<std::uintmax_t>(given.whole("size", 0, 1e15).value_or(0)),
                              given.flag("executable")};
    const bool needs_no_content = is_folder || (read_.request.dry_run && given.has("size"));
    if (placement.sha256.empty() ? !needs_no_content
                                 : is_folder || !project::is_sha256(placement.sha256))
      throw given.fault("sha256", "must be a file's SHA-256, as 64 lower-case hex digits");
    put(given, path, placement);
    for (std::size_t slash = path.rfind('/'); slash != std::string::npos;
         slash = path.rfind('/', slash - 1)) {
      if (!put(given, path.substr(0, slash), {.is_folder = true})) break;
    }
  }

  // Returns whether it is new.
  bool put(const Fields& given, const std::string& path, const Placement& placement) {
    const auto [entry, is_new] = read_.layout.try_emplace(path, placement);
    if (!is_new && !(entry->second.is_folder && placement.is_folder))
      throw given.fault("path", "clashes with another entry");
    if (read_.layout.size() > most_paths) {
      throw project::SubmitError(
          project::SubmitError::Kind::too_large,
          fmt::format("a submission can have {} files and folders", most_paths));
    }
    return is_new;
  }

  Fields fields_;
  fs::path workspace_;
  std::size_t inputs_ = 0;
  RemoteSubmission read_;
};

}  // namespace

RemoteSubmission read_submission(const Json& body, const fs::path& workspace) {
  return SubmissionReader(body, workspace).read();
}

std::string without_workspace(std::string text, const fs::path& workspace) {
  const std::string start = workspace / "";
  for (std::size_t at = 0; (at = text.find(start, at)) != std::string::npos;) {
    const std::size_t slash = text.find('/', at + start.size());
    text.erase(at, slash == std::string::npos ? start.size() : slash + 1 - at);
  }
  return text;
}

}  // namespace allot::api
