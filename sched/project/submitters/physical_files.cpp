#include "project/submitters/physical_files.h"

#include <algorithm>
#include <array>
#include <map>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "project/files/storage.h"
#include "project/jobs/submit_error.h"

namespace allot::project {
namespace {

constexpr std::size_t longest_physical_name = 200;

fs::path hold_of(const fs::path& store, int batch) {
  return store / fmt::format("{}{}", batch_hold_prefix, batch);
}

fs::path mark_of_workspace(fs::path workspace) { return workspace += ".reserved"; }

}  // namespace

void require_physical_name(const std::string& name) {
  const auto fits = [](unsigned char c) {
    return (c < 128 && std::isalnum(c) != 0) || c == '_' || c == '-' || c == '.' || c == '+' ||
           c == ' ';
  };
  if (is_safe_file_name(name) && name.size() <= longest_physical_name &&
      std::ranges::all_of(name, fits))
    return;
  throw SubmitError(
      SubmitError::Kind::invalid,
      fmt::format(
          R"("{}" cannot be a physical name: use up to {} letters, digits, blanks and "_.+-", with no dot at the start or beside another)",
          head(name, longest_physical_name), longest_physical_name));
}

PhysicalFiles::PhysicalFiles(const config::Project& project, UserId owner)
    : project_(project), store_(project, owner), folder_(store_folder(project, owner)) {}

PhysicalFiles::~PhysicalFiles() {
  if (workspace_.empty()) return;
  std::error_code left_to_the_sweep;
  fs::remove_all(workspace_, left_to_the_sweep);
  fs::remove(mark_of_workspace(workspace_), left_to_the_sweep);
}

fs::path PhysicalFiles::path_of(const std::string& name) const {
  require_physical_name(name);
  return folder_ / (std::string(named_file_prefix) + name);
}

const fs::path& PhysicalFiles::workspace() {
  if (workspace_.empty()) workspace_ = store_.make_workspace();
  return workspace_;
}

// Call it with the folder's lock. It counts as a use, and never shortens a promise.
void PhysicalFiles::keep(const std::string& name, const Promise& promise) const {
  const fs::path path = path_of(name);
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw_errno("cannot read " + path.string());
  const timespec until{.tv_sec =
                           std::max<std::time_t>({status.st_mtim.tv_sec, number(promise.until),
                                                  number(later(current_time(), promise.period))})};
  if (utimensat(AT_FDCWD, path.c_str(), std::array{until, until}.data(), 0) != 0)
    throw_errno("cannot write " + path.string());
  if (promise.batch == 0) return;
  const fs::path link = hold_of(folder_, promise.batch) / name;
  fs::create_directory(link.parent_path());
  if (!fs::exists(link)) fs::create_hard_link(path, link);
}

std::vector<std::size_t> PhysicalFiles::renew(std::span<const std::string> names,
                                              const Promise& promise) const {
  std::ranges::for_each(names, require_physical_name);
  const Descriptor turn = lock_folder(folder_);
  std::vector<std::size_t> absent;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (fs::exists(path_of(names[i]))) {
      keep(names[i], promise);
    } else {
      absent.push_back(i);
    }
  }
  return absent;
}

void PhysicalFiles::add(std::span<const std::string> names,
                        const std::function<void(const Sink&)>& send, std::uintmax_t bytes,
                        double room, const Promise& promise) {
  using enum SubmitError::Kind;
  std::ranges::for_each(names, require_physical_name);
  const Descriptor reserved =
      store_.reserve(mark_of_workspace(workspace()),
                     bytes + (names.size() * static_cast<std::uintmax_t>(least_file_cost)), room);
  const auto draft_of = [&](std::size_t index) { return workspace_ / std::to_string(index); };
  for (std::size_t i = 0; i < names.size(); ++i) {
    GuardedFile draft(project_, draft_of(i), Writer::adding);
    send([&](std::string_view block) {
      if (block.size() > bytes) throw SubmitError(invalid, "the files are longer than announced");
      bytes -= block.size();
      draft.write(block);
    });
  }
  // Otherwise a crash could leave a file with the name, and without the content.
  sync_disk(folder_);

  const Descriptor turn = lock_folder(folder_);
  std::map<std::string, fs::path> contents;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const fs::path path = path_of(names[i]);
    const fs::path& first =
        contents.try_emplace(names[i], fs::exists(path) ? path : draft_of(i)).first->second;
    if (first == draft_of(i) || same_content(first, draft_of(i))) continue;
    throw SubmitError(conflict, fmt::format("your file {} has another content, and a physical name "
                                            "never changes its file; use another name",
                                            names[i]));
  }
  for (const auto& [name, content] : contents) {
    fs::rename(content, path_of(name));
    keep(name, promise);
  }
  fs::remove(mark_of_workspace(workspace_));
  sync_folder(folder_);
}

fs::path PhysicalFiles::borrow(const std::string& name) {
  const fs::path path = path_of(name);
  fs::path link = workspace() / name;
  if (fs::exists(link)) return link;
  const Descriptor turn = lock_folder(folder_);
  if (!fs::exists(path)) {
    throw SubmitError(SubmitError::Kind::missing_files,
                      fmt::format("you have no file named {}; send it with upload_files", name));
  }
  keep(name, {});
  fs::create_hard_link(path, link);
  return link;
}

// No physical name starts with a dot.
fs::path PhysicalFiles::write(std::string_view content) {
  fs::path path = workspace() / ".inline" / ("jf_" + md5_hex(content));
  if (!fs::exists(path)) GuardedFile(project_, path, Writer::adding).write(content);
  return path;
}

void release_physical_files(const config::Project& project, UserId owner, int batch) {
  fs::remove_all(hold_of(store_folder(project, owner), batch));
}

}  // namespace allot::project
