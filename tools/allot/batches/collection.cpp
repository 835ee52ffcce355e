#include "batches/collection.h"

#include <map>
#include <set>
#include <stdexcept>

#include "api/fields.h"
#include "batches/manifest.h"
#include "batches/overview.h"
#include "project/files/downloads.h"
#include "project/files/storage.h"

namespace allot::batches {
namespace {

// Holds the identity of the batch that a folder is for.
constexpr const char* identity_file = ".allot-batch";

// What an earlier collection has left would pass for a part of this answer.
void require_nothing_else(const Json& outputs, const fs::path& folder) {
  if (!fs::is_directory(folder)) return;
  std::set<std::string> paths;
  for (const Json& output : outputs) paths.insert(output.at("path"));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (paths.contains(entry.path().lexically_relative(folder))) continue;
    throw std::runtime_error(
        fmt::format("{} is no output of this batch; move it away, or collect into another folder",
                    printable(entry.path())));
  }
}

// A server is not trusted with the user's other files.
fs::path inside(const fs::path& folder, const std::string& path) {
  if (api::is_inner_path(path)) return folder / path;
  throw std::runtime_error(fmt::format("the server names the output {}, which would lie outside {}",
                                       printable(path), folder.string()));
}

// Makes the answer's folders, and lists its files.
void prepare_answer(const Json& job, const fs::path& folder, std::vector<remote::Download>& files) {
  fs::create_directories(folder);
  for (const Json& output : job.at("outputs")) {
    const fs::path target = inside(folder, output.at("path"));
    if (output.contains("folder")) {
      fs::create_directories(target);
    } else {
      files.push_back({job.at("name"), output.at("path"), output.at("size"), output.at("modified"),
                       output.at("executable"), target});
    }
  }
}

// Each job's folder is called as its input was, or else as the job is, without its batch's name.
// Where two would get the same name, both get their jobs' whole names.
class FolderNames {
 public:
  explicit FolderNames(const std::string& batch) : prefix_(batch + '_') {}

  void count(const Json& job) {
    const std::string name = whole_name_of(job);
    const std::string input = source_of(job);
    all_have_prefix_ = all_have_prefix_ && name.starts_with(prefix_) &&
                       project::is_safe_file_name(name.substr(prefix_.size()));
    ++uses_[input.empty() && name.starts_with(prefix_) ? name.substr(prefix_.size()) : input];
    if (name != input) ++uses_[name];
  }

  [[nodiscard]] std::string of(const Json& job) const {
    std::string whole = whole_name_of(job);
    const std::string input = source_of(job);
    if (input.empty() && !all_have_prefix_) return whole;
    const std::string wanted = input.empty() ? whole.substr(prefix_.size()) : input;
    const auto uses = uses_.find(wanted);
    return uses != uses_.end() && uses->second == 1 ? wanted : whole;
  }

 private:
  static std::string whole_name_of(const Json& job) {
    return project::plain_name(job.at("name").get_ref<const std::string&>(), 191);
  }

  std::string prefix_;
  bool all_have_prefix_ = true;
  std::map<std::string, int> uses_{{manifest_name, 1}};
};

}  // namespace

void require_own_folder(const Json& overview, const fs::path& folder) {
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw std::runtime_error(folder.string() + " is a file; name a folder for the outputs");
  const fs::path mark = folder / identity_file;
  if (!fs::exists(mark) || trim(read_file(mark)) == shown(overview, "identity")) return;
  throw std::runtime_error(fmt::format(
      "{} holds another batch, which may have had the same name; collect into another folder",
      folder.string()));
}

Collection collect(Service& service, const std::string& batch, const Json& overview,
                   const fs::path& folder) {
  require_own_folder(overview, folder);
  FolderNames names(overview.at("name").get<std::string>());
  std::vector<std::string> columns;
  std::int64_t unlisted = 0;
  std::string stranger = first_job_listed_in(folder);
  service.each_page(batch, {}, [&](const Json& jobs) {
    for (const Json& job : jobs) {
      if (job.at("name") == stranger) stranger.clear();
      names.count(job);
      add_columns_of(job, columns);
      ++unlisted;
    }
  });
  if (!stranger.empty()) {
    throw std::runtime_error(
        fmt::format("{} holds another batch, with the job {}; collect into another folder",
                    folder.string(), printable(stranger)));
  }

  write_file(folder / identity_file, shown(overview, "identity") + '\n');
  Manifest manifest(folder, columns);
  Collection collection;
  service.each_page(batch, {{"outputs", "true"}}, [&](const Json& jobs) {
    std::vector<remote::Download> files;
    for (const Json& job : jobs) {
      if (unlisted-- <= 0) break;  // It was submitted just now.
      const fs::path own = inside(folder, names.of(job));
      const bool is_there = !job.at("outputs").is_null();
      if (is_there || job.at("state") != "done") {
        require_nothing_else(job.at("outputs"), own);
      } else {
        collection.missing.push_back(shown(job, "name"));
      }
      if (is_there) prepare_answer(job, own, files);
      collection.copied += is_there ? 1 : 0;
      manifest.add(job, is_there ? names.of(job) : "");
    }
    service.fetch(batch, files, folder);
  });
  manifest.finish();
  return collection;
}

}  // namespace allot::batches
