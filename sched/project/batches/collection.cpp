#include "project/batches/collection.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/text.h"
#include "project/files/disk.h"
#include "project/files/storage.h"
#include "project/results/answers.h"

namespace allot::project {
namespace {

// An answer from before extents were noted is known only to have a file.
bool is_whole(const fs::path& answer, const Extent& noted) {
  if (!fs::is_directory(answer)) return false;
  const Extent found = extent_of(answer);
  return noted.files < 0 ? found.files > 0 : found == noted;
}

// What an earlier collection has left would pass for a part of this answer.
void require_nothing_else(const fs::path& answer, const fs::path& folder) {
  if (!fs::is_directory(folder)) return;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (fs::exists(answer / entry.path().lexically_relative(folder))) continue;
    throw std::runtime_error(
        fmt::format("{} is no output of this batch; move it away, or collect into another folder",
                    printable(entry.path())));
  }
}

bool shares_disk(const fs::path& a, const fs::path& b) {
  struct stat first{};
  struct stat second{};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

// The kept files are read-only, and the copies are the user's own.
void copy_answer(const config::Project& project, const fs::path& from, const fs::path& to) {
  require_nothing_else(from, to);
  fs::create_directories(to);
  const bool guarded = shares_disk(to, project.directory);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(from)) {
    const fs::path target = to / entry.path().lexically_relative(from);
    if (entry.is_directory()) {
      fs::create_directories(target);
      continue;
    }
    fs::remove(target);
    if (guarded && !has_room(project, to, entry.file_size(), Writer::finishing))
      throw NoRoom(project, target);
    fs::copy_file(entry, target);
    fs::permissions(target, fs::perms::owner_write, fs::perm_options::add);
  }
}

}  // namespace

Collection collect(db::Connection& connection, const config::Project& project,
                   const db::Batch& batch, const fs::path& folder) {
  const fs::path kept = results_folder(project, batch.name);
  if (!fs::proximate(fs::absolute(folder), kept).string().starts_with(".."))
    throw std::invalid_argument("the outputs are in " + kept.string() + " already");

  const std::vector<db::JobOutcome> jobs = db::job_outcomes(connection, batch.id);
  const std::string prefix = batch.name + '_';
  const bool shorten = std::ranges::all_of(jobs, [&](const db::JobOutcome& job) {
    const std::string name = answer_folder(project, batch.name, job.name).filename();
    return name.starts_with(prefix) && is_safe_file_name(name.substr(prefix.size()));
  });
  Collection collection;
  for (const db::JobOutcome& job : jobs) {
    if (job.state != db::JobStatus::done) continue;
    const fs::path answer = answer_folder(project, batch.name, job.name);
    if (!is_whole(answer, job.answer)) {
      collection.missing.push_back(job.name);
      continue;
    }
    copy_answer(project, answer,
                folder / answer.filename().string().substr(shorten ? prefix.size() : 0));
    ++collection.copied;
  }
  return collection;
}

}  // namespace allot::project
