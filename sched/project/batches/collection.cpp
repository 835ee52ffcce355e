#include "project/batches/collection.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/stat.h>

#include "base/text.h"
#include "db/batches/job_records.h"
#include "project/batches/manifest.h"
#include "project/files/disk.h"
#include "project/files/downloads.h"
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

// Each job's folder is called as its input was, or else as the job is, without its batch's name.
// Where two would get the same name, both get their jobs' whole names.
class FolderNames {
 public:
  explicit FolderNames(const std::string& batch) : prefix_(batch + '_') {}

  void count(const db::JobRecord& job) {
    const std::string name = plain_name(job.name, 191);
    all_have_prefix_ = all_have_prefix_ && name.starts_with(prefix_) &&
                       is_safe_file_name(name.substr(prefix_.size()));
    ++uses_[job.input.empty() && name.starts_with(prefix_) ? name.substr(prefix_.size())
                                                           : job.input];
    if (name != job.input) ++uses_[name];
  }

  [[nodiscard]] std::string of(const db::JobRecord& job) const {
    std::string whole = plain_name(job.name, 191);
    if (job.input.empty() && !all_have_prefix_) return whole;
    const std::string wanted = job.input.empty() ? whole.substr(prefix_.size()) : job.input;
    const auto uses = uses_.find(wanted);
    return uses != uses_.end() && uses->second == 1 ? wanted : whole;
  }

 private:
  std::string prefix_;
  bool all_have_prefix_ = true;
  std::map<std::string, int> uses_{{manifest_name, 1}};
};

}  // namespace

Collection collect(db::Connection& connection, const config::Project& project,
                   const db::Batch& batch, const fs::path& folder) {
  const fs::path kept = results_folder(project, batch.name);
  if (!fs::proximate(fs::absolute(folder), kept).string().starts_with(".."))
    throw std::invalid_argument("the outputs are in " + kept.string() + " already");

  const auto for_each_job = [&](const auto& visit) {
    db::each_job(connection, batch.id, std::nullopt, [&](std::span<const db::JobRecord> jobs) {
      std::ranges::for_each(jobs, visit);
      return true;
    });
  };
  FolderNames names(batch.name);
  std::vector<std::string> columns;
  std::int64_t last = 0;
  std::string stranger = first_job_listed_in(folder);
  for_each_job([&](const db::JobRecord& job) {
    if (job.name == stranger) stranger.clear();
    names.count(job);
    add_columns_of(job, columns);
    last = std::max(last, job.position);
  });

  if (!stranger.empty()) {
    throw std::runtime_error(
        fmt::format("{} holds another batch, with the job {}; collect into another folder",
                    folder.string(), printable(stranger)));
  }

  Manifest manifest(folder, columns);
  Collection collection;
  for_each_job([&](const db::JobRecord& job) {
    if (job.position > last) return;  // It was submitted just now.
    const fs::path answer = answer_folder(project, batch.name, job.name);
    const bool is_there = job.status == JobStatus::done && is_whole(answer, job.answer);
    if (is_there) {
      copy_answer(project, answer, folder / names.of(job));
      ++collection.copied;
    } else if (job.status == JobStatus::done) {
      collection.missing.push_back(job.name);
    } else {
      require_nothing_else(answer, folder / names.of(job));
    }
    manifest.add(job, is_there ? names.of(job) : "");
  });
  manifest.finish();
  return collection;
}

}  // namespace allot::project
