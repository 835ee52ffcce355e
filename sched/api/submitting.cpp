#include "api/submitting.h"

#include <algorithm>

#include "api/limits.h"
#include "api/submission_reader.h"
#include "base/text.h"
#include "config/source_file.h"
#include "project/files/storage.h"
#include "project/jobs/preview.h"
#include "project/submitters/file_store.h"
#include "project/submitters/quota.h"
#include "project/submitters/rights.h"
#include "project/submitters/vetting.h"

namespace allot::api {
namespace {

using project::SubmitError;

Json preview_of(const Desk& desk, const project::BatchSpec& spec) {
  constexpr std::size_t jobs_shown = 10;
  const project::Preview preview =
      project::preview(desk.connection, desk.project, spec, jobs_shown);
  const Workunit& first = preview.first.workunit;
  Json jobs = Json::array();
  for (const project::Preview::Job& job : preview.jobs) {
    jobs.push_back({{"name", desk.requester.own_name(job.name)},
                    {"arguments", job.arguments},
                    {"inputs", job.inputs},
                    {"already_present", job.present}});
  }
  return {{"dry_run", true},
          {"jobs", spec.jobs.size},
          {"fpops", first.estimate.value},
          {"cpus", first.rules.cpus > 0 ? Json(first.rules.cpus) : Json()},
          {"memory", preview.first.figures.memory.value},
          {"disk", preview.first.figures.disk.value},
          {"deadline_seconds", first.delay_bound.count()},
          {"outputs", preview.outputs},
          {"first_jobs", jobs},
          {"warnings", preview.warnings}};
}

// A table is held in memory, where a cell takes far more than its separator does in the file.
void require_few_cells(const fs::path& table) {
  std::size_t cells = 0;
  project::stream_file(table, [&](std::string_view block) {
    for (const char separator : {',', ';', '\t', '|', '\r', '\n'})
      cells += static_cast<std::size_t>(std::ranges::count(block, separator));
    if (cells <= most_table_cells) return;
    throw SubmitError(
        SubmitError::Kind::too_large,
        fmt::format("{} has more than {} separators and line ends; split it into several batches",
                    table.string(), most_table_cells));
  });
}

// A submitter's files, under the names that a submission gives them.
class Workspace {
 public:
  explicit Workspace(const Desk& desk)
      : desk_(desk), store_(desk.project, desk.submitter().id), path_(store_.make_workspace()) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() {
    std::error_code left_to_the_sweep;
    fs::remove_all(path_, left_to_the_sweep);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

  void lay_out(const std::map<std::string, Placement>& layout) const {
    constexpr std::uintmax_t least_bytes = 4096;
    double bytes = 0;
    for (const auto& [path, placement] : layout) {
      const std::uintmax_t size =
          placement.sha256.empty() ? placement.size : size_of(path, placement);
      bytes += static_cast<double>(std::max(size, least_bytes));
    }
    // The jobs may be in their batch already, and so need no room. This only bounds our work.
    if (const double quota = desk_.submitter().disk_quota; bytes > quota)
      throw project::files_exceed_quota(quota);
    for (const auto& [path, placement] : layout) place(path_ / path, placement);
  }

 private:
  [[nodiscard]] std::uintmax_t size_of(const std::string& path, const Placement& file) const {
    const project::FileStore::State state = store_.look_up(file.sha256);
    if (state.is_whole) return state.received;
    throw SubmitError(SubmitError::Kind::missing_files,
                      fmt::format("the server does not have {}; send it first", after(path, "/")));
  }

  void place(const fs::path& path, const Placement& placement) const {
    if (placement.is_folder) {
      fs::create_directory(path);
      return;
    }
    if (placement.sha256.empty()) {
      project::GuardedFile(desk_.project, path, project::Writer::adding).write("");
      fs::resize_file(path, placement.size);
    } else if (placement.executable) {
      // A link would share its permissions with the stored file.
      project::copy_durably(desk_.project, store_.path_of(placement.sha256), path);
    } else {
      project::share_file(desk_.project, store_.path_of(placement.sha256), path);
    }
    if (placement.executable) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  }

  const Desk& desk_;
  project::FileStore store_;
  fs::path path_;
};

}  // namespace

Json submit(const Desk& desk, project::SubmitRequest request,
            const project::ProgressReporter& progress) {
  const bool dry_run = request.dry_run;
  request.spec.requester = desk.requester;
  const project::BatchSpec spec =
      project::spec_of(desk.connection, desk.project, std::move(request));
  if (dry_run) return preview_of(desk, spec);
  const project::Submitted done = project::submit(desk.connection, desk.project, spec, progress);
  Json json{{"jobs", done.added}, {"already_present", done.present}};
  if (!done.batch.empty()) json["batch"] = desk.requester.own_name(done.batch);
  json["to_retry"] = done.to_retry;
  json["has_outputs"] = done.has_outputs;
  json["can_collect"] = desk.project.options.life_cycle;
  json["warnings"] = done.warnings;
  return json;
}

Json take_submission(const Desk& desk, const Call& call) {
  const project::SubmittersTurn turn(desk.connection, desk.requester);
  const Workspace workspace(desk);
  const auto retold = [&](const std::string& text) {
    return desk.retold(without_workspace(text, workspace.path()));
  };
  try {
    RemoteSubmission given = read_submission(call.body, workspace.path());
    std::ignore = project::app_for(desk.connection, desk.requester, given.request.spec.app);
    project::BatchSpec& spec = given.request.spec;
    if (!given.input_template.empty())
      spec.input_template = project::vet_input_template(given.input_template);
    if (!given.output_template.empty())
      spec.output_template = project::vet_output_template(given.output_template);
    workspace.lay_out(std::exchange(given.layout, {}));
    if (!given.request.sweep.table.empty()) require_few_cells(given.request.sweep.table);
    Json json = submit(desk, std::move(given.request));
    for (Json& warning : json["warnings"]) warning = retold(warning);
    return json;
  } catch (const SubmitError& error) {
    throw SubmitError(error.kind(), retold(error.what()));
  } catch (const std::invalid_argument& error) {
    throw SubmitError(SubmitError::Kind::invalid, retold(error.what()));
  } catch (const config::Unusable& error) {
    throw SubmitError(SubmitError::Kind::invalid, retold(error.what()));
  }
}

}  // namespace allot::api
