#include "project/results/collection.h"

#include <algorithm>
#include <stdexcept>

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

// The kept files are read-only, and the copies are the user's own.
void copy_answer(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(from)) {
    const fs::path target = to / entry.path().lexically_relative(from);
    if (entry.is_directory()) {
      fs::create_directories(target);
    } else {
      fs::remove(target);
      fs::copy_file(entry, target);
      fs::permissions(target, fs::perms::owner_write, fs::perm_options::add);
    }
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
    copy_answer(answer, folder / answer.filename().string().substr(shorten ? prefix.size() : 0));
    ++collection.copied;
  }
  return collection;
}

}  // namespace allot::project
