#include "project/results/answers.h"

#include <algorithm>
#include <stdexcept>

#include "db/allot/uploads.h"
#include "db/batches/archive.h"
#include "db/stock/life_cycle.h"
#include "project/files/disk.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"
#include "project/results/outputs.h"

namespace allot::project {
namespace {

// So that the bound on bytes also bounds the number of jobs.
constexpr std::int64_t least_bytes_of_a_failed_job = 65536;

fs::path batch_folder_name(const std::string& batch) {
  return batch.empty() ? "no_batch" : plain_name(batch);
}

fs::path failed_uploads_root(const config::Project& project) {
  return project.directory / project.options.upload_dir / "failed";
}

void run_assimilator(const Workunit& workunit, const Scripts& scripts) {
  const std::string id = std::to_string(number(workunit.id));
  std::vector<std::string> arguments{"--error", std::to_string(workunit.error_mask), workunit.name,
                                     id, std::to_string(workunit.batch)};
  if (const Result* answer = workunit.canonical_result()) {
    arguments = paths_for_scripts(scripts.project, *answer);
    arguments.insert(arguments.begin(), id);
  }
  if (const ScriptEnding ending = scripts.run("assimilator", arguments); ending.status != 0)
    throw std::runtime_error(fmt::format("the assimilator of {} {}", scripts.app, ending.text()));
}

// What is there is from an attempt that was not committed, unless a purged job had the name.
void make_way(db::Connection& connection, const fs::path& folder, const std::string& job) {
  if (!fs::exists(folder)) return;
  const auto earlier = db::archived_job(connection, job);
  if (!earlier || earlier->status != JobStatus::done) {
    fs::remove_all(folder);
    return;
  }
  int ordinal = 1;
  while (fs::exists(folder_set_aside(folder, ordinal))) ++ordinal;
  fs::rename(folder, folder_set_aside(folder, ordinal));
}

// The folder is filled under another name, so that nobody collects a part of it.
Extent keep_answer(db::Connection& connection, const Result& answer, const Scripts& scripts,
                   std::set<fs::path>& unsynced) {
  const config::Project& project = scripts.project;
  const fs::path folder = answer_folder(project, scripts.batch, scripts.job);
  const fs::path draft = folder.parent_path() / ('.' + folder.filename().string());
  fs::remove_all(draft);
  fs::create_directories(draft);
  const std::vector<Output> outputs = outputs_of(project, answer);
  for (const Output& output : outputs) {
    if (output.optional && !output.is_present()) continue;
    // Standard output comes last, and gives way to a file of its name.
    if (output.beside && fs::exists(draft / output.logical_name)) continue;
    if (output.is_archive()) {
      unpack(project, output, draft);
    } else {
      share_file(project, output.path,
                 draft / (output.logical_name + (output.gzipped ? ".gz" : "")));
    }
  }
  if (outputs.empty()) {
    GuardedFile messages(project, draft / "stderr", Writer::finishing);
    messages.write(db::task_messages(connection, answer.id));
    messages.sync();
  }
  make_way(connection, folder, scripts.job);
  fs::rename(draft, folder);
  unsynced.insert({folder, folder.parent_path()});
  return extent_of(folder);
}

void remove_failed_uploads(db::Connection& connection, const config::Project& project,
                           const std::string& name) {
  const fs::path folder = failed_uploads_root(project) / name;
  fs::remove_all(folder);
  std::error_code holds_others;
  fs::remove(folder.parent_path(), holds_others);
  db::forget_failed_uploads(connection, name);
}

// The row comes first, so that no folder is ever without one.
void keep_failed_uploads(db::Connection& connection, const Workunit& workunit,
                         const Scripts& scripts) {
  const config::Project& project = scripts.project;
  const fs::path folder = failed_uploads_folder(project, scripts.batch, scripts.job);
  std::vector<std::pair<fs::path, fs::path>> files;
  std::int64_t bytes = least_bytes_of_a_failed_job;
  for (const Result& result : workunit.results) {
    for (const Output& output : outputs_of(project, result)) {
      if (!fs::exists(output.path)) continue;
      const std::string name =
          plain_name(output.logical_name) + (output.is_archive() ? ".tar" : "");
      files.emplace_back(output.path, folder / plain_name(result.name, 200) / name);
      bytes += static_cast<std::int64_t>(fs::file_size(output.path));
    }
  }
  if (files.empty() || static_cast<double>(bytes) > project.options.failed_uploads_kept.value)
    return;
  db::add_failed_uploads(connection,
                         {folder.lexically_relative(failed_uploads_root(project)), bytes});
  fs::remove_all(folder);
  for (const auto& [from, to] : files) share_file(project, from, to);
  trim_failed_uploads(connection, project);
}

}  // namespace

Extent assimilate(db::Connection& connection, const Workunit& workunit, const Handling& handling,
                  const Scripts& scripts, std::set<fs::path>& unsynced) {
  const Result* answer = workunit.canonical_result();
  if (!workunit.has_canonical_result() && (workunit.error_mask & failure::cancelled) == 0)
    keep_failed_uploads(connection, workunit, scripts);
  if (handling.has_assimilator) {
    run_assimilator(workunit, scripts);
  } else if (answer != nullptr) {
    return keep_answer(connection, *answer, scripts, unsynced);
  }
  return {};
}

void trim_failed_uploads(db::Connection& connection, const config::Project& project) {
  for (std::int64_t bytes = db::failed_upload_bytes(connection);
       static_cast<double>(bytes) > project.options.failed_uploads_kept.value ||
       is_short_of_space(project);) {
    const auto oldest = db::oldest_failed_uploads(connection);
    if (!oldest) return;
    remove_failed_uploads(connection, project, oldest->folder);
    bytes -= oldest->bytes;
  }
}

void drop_failed_uploads(db::Connection& connection, const config::Project& project,
                         const std::string& batch, const std::string& job) {
  const fs::path folder = failed_uploads_folder(project, batch, job);
  if (fs::exists(folder))
    remove_failed_uploads(connection, project,
                          folder.lexically_relative(failed_uploads_root(project)));
}

fs::path results_folder(const config::Project& project, const std::string& batch) {
  return project.directory / project.options.results_dir / batch_folder_name(batch);
}

fs::path answer_folder(const config::Project& project, const std::string& batch,
                       const std::string& job) {
  return results_folder(project, batch) / plain_name(job, 191);
}

fs::path folder_set_aside(fs::path folder, int ordinal) {
  return folder += fmt::format("~{}", ordinal);
}

fs::path failed_uploads_folder(const config::Project& project, const std::string& batch,
                               const std::string& job) {
  return failed_uploads_root(project) / batch_folder_name(batch) / plain_name(job, 191);
}

Extent extent_of(const fs::path& folder) {
  Extent extent{.files = 0};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    ++extent.files;
    extent.bytes += static_cast<std::int64_t>(entry.file_size());
  }
  return extent;
}

// An answer from before extents were noted is known only to have a file.
bool is_whole_answer(const Extent& found, const Extent& noted) {
  return noted.files < 0 ? found.files > 0 : found == noted;
}

}  // namespace allot::project
