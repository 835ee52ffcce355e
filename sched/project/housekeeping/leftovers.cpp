#include "project/housekeeping/leftovers.h"

#include <algorithm>
#include <utility>

#include <sys/stat.h>

#include "base/text.h"
#include "db/allot/uploads.h"
#include "db/batches/purging.h"
#include "model/pattern.h"
#include "project/files/storage.h"
#include "project/results/outputs.h"

namespace allot::project {
namespace {

constexpr std::size_t most_spare_files = 200'000;

// Strikes out those that a workunit after that one names. Returns false if it was interrupted.
bool strike_out_used(const Housekeeping& step, WorkunitId after, db::JobFiles& files) {
  const auto strike = [&](const std::string& xml, const std::string& outputs) {
    files.templates.erase(outputs);
    if (files.inputs.empty()) return;
    for (const InputFile& file : inputs_of(step.project, xml)) files.inputs.erase(file.name);
  };
  while (!files.empty()) {
    if (step.interrupted()) return false;
    const WorkunitId last = db::visit_next_jobs(step.connection, after, strike);
    if (std::exchange(after, last) == last) break;
  }
  return true;
}

std::vector<fs::path> entries_if_any(const fs::path& folder) {
  std::error_code none;
  return {fs::directory_iterator(folder, none), {}};
}

bool has_template_for_lasting_uploads(const config::Project& project) {
  const fs::path folder = project.directory / "templates";
  return fs::exists(folder) &&
         std::ranges::any_of(fs::recursive_directory_iterator(folder), [](const auto& entry) {
           const std::string text = entry.is_regular_file() ? read_file(entry) : "";
           return contains(text, "OUTFILE_") && contains(text, "no_delete");
         });
}

bool was_written_between(const fs::path& path, TimePoint from, TimePoint to) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && status.st_mtim.tv_sec >= number(from) &&
         status.st_mtim.tv_sec <= number(to);
}

}  // namespace

// Submissions are held off only twice, and briefly: to make sure that none is halfway, and to look
// at what they have added during the long search.
std::size_t remove_unused_inputs(const Housekeeping& step) {
  const db::JobFiles noted = db::spare_files(step.connection, most_spare_files);
  if (noted.empty()) return 0;
  Descriptor alone = try_to_lock_folder(step.project.directory);
  if (!alone) return 0;
  const WorkunitId newest = db::newest_workunit(step.connection);
  alone = Descriptor();
  db::JobFiles unused = noted;
  if (!strike_out_used(step, {}, unused)) return 0;
  alone = try_to_lock_folder(step.project.directory);
  if (!alone || !strike_out_used(step, newest, unused)) return 0;

  std::size_t removed = 0;
  for (const std::string& name : unused.inputs) {
    for (const char* ending : input_endings)
      removed += fs::remove(input_path(step.project, name) += ending) ? 1U : 0U;
  }
  for (const std::string& name : unused.templates)
    removed += fs::remove(step.project.directory / name) ? 1U : 0U;
  // One that is in use is noted again when the job that uses it is purged.
  db::forget_spare_files(step.connection, noted);
  return removed;
}

std::size_t remove_stray_uploads(const Housekeeping& step) {
  const config::Project& project = step.project;
  const TimePoint since = start_of_purging(step);
  const TimePoint before = later(step.now, -step.retention());
  std::size_t removed = 0;
  const auto remove_if_stray = [&](const fs::path& path, TimePoint written_from) {
    const std::string name = path.filename();
    if (was_written_between(path, written_from, before) && !step.interrupted() &&
        db::need_for_upload(step.connection, name.substr(name.starts_with('.') ? 1 : 0)) ==
            db::UploadNeed::none) {
      fs::remove_all(path);
      ++removed;
    }
  };
  for (const auto place : {partial_path, unpacked_path}) {
    for (const fs::path& path : entries_if_any(place(project, "x").parent_path()))
      remove_if_stray(path, {});
  }
  if (has_had_lasting_uploads(step.connection) || has_template_for_lasting_uploads(project))
    return removed;

  // Only a file that is named as an output, and lies where that would, can be one. While its task
  // has a row, that says whether the file is to be kept.
  static const Pattern output_name("_r[0-9]+_[0-9]");
  const fs::path root = project.directory / project.options.upload_dir;
  for (const fs::path& folder :
       project.options.fanout == 0 ? std::vector{root} : entries_if_any(root)) {
    for (const fs::path& path : entries_if_any(folder)) {
      const std::string name = path.filename();
      if (output_name.found_in(name) && is_safe_file_name(name) &&
          path == upload_path(project, name) && fs::is_regular_file(path) &&
          was_written_between(path, since, before) &&
          !db::is_output_of_a_task(step.connection, name))
        remove_if_stray(path, since);
    }
  }
  return removed;
}

}  // namespace allot::project
