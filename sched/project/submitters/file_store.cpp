#include "project/submitters/file_store.h"

#include <algorithm>
#include <map>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/format.h"
#include "project/files/storage.h"
#include "project/submitters/quota.h"

namespace allot::project {
namespace {

constexpr std::chrono::days store_period{7};
constexpr std::chrono::days workspace_period{1};

fs::path root_of_stores(const config::Project& project) {
  return project.directory / project.options.upload_dir / ".submitters";
}

fs::path partial_of(fs::path path) { return path += ".part"; }

double cost_of(std::uintmax_t bytes) {
  return std::max(least_file_cost, static_cast<double>(bytes));
}

// Whoever writes a file holds its lock. Returns nothing if another has it.
Descriptor claim_file(const fs::path& path, int flags) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0660));
  if (!file && (flags & O_CREAT) != 0) throw_errno("cannot write " + path.string());
  return file && flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : Descriptor();
}

// A named file is promised until its time of modification, and while it has a second link.
bool is_promised(const fs::path& path) {
  struct stat status{};
  return path.filename().native().starts_with(named_file_prefix) &&
         lstat(path.c_str(), &status) == 0 &&
         (status.st_nlink > 1 || status.st_mtim.tv_sec > std::time(nullptr));
}

}  // namespace

fs::path store_folder(const config::Project& project, UserId owner) {
  return root_of_stores(project) / std::to_string(number(owner));
}

bool is_sha256(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string file_sha256(const fs::path& path) {
  Sha256 digest;
  stream_file(path, [&](std::string_view block) { digest.add(block); });
  return std::move(digest).hex();
}

FileStore::FileStore(const config::Project& project, UserId owner)
    : project_(project), folder_(store_folder(project, owner)) {
  if (fs::create_directories(folder_))
    fs::permissions(folder_, fs::perms::others_all, fs::perm_options::remove);
}

fs::path FileStore::path_of(const std::string& sha256) const {
  if (!is_sha256(sha256)) {
    throw SubmitError(SubmitError::Kind::invalid,
                      "a file is named by its SHA-256, as 64 lower-case hex digits");
  }
  return folder_ / sha256;
}

FileStore::State FileStore::look_up(const std::string& sha256) const {
  for (const bool is_whole : {true, false}) {
    const fs::path path = is_whole ? path_of(sha256) : partial_of(path_of(sha256));
    struct stat status{};
    if (utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0 && stat(path.c_str(), &status) == 0)
      return {is_whole, static_cast<std::uintmax_t>(status.st_size)};
  }
  return {};
}

// A file that is arriving counts with the space that has been reserved for it.
void FileStore::make_room(double bytes, double room, const fs::path& spared) const {
  if (bytes > room) throw files_exceed_quota(room);
  std::multimap<std::pair<std::time_t, std::int64_t>, std::pair<fs::path, double>> by_last_use;
  double promised = 0;
  double cached = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    struct stat status{};
    if (lstat(entry.path().c_str(), &status) != 0 || !S_ISREG(status.st_mode) || entry == spared)
      continue;
    const double cost =
        cost_of(static_cast<std::uintmax_t>(std::max(status.st_size, 512 * status.st_blocks)));
    if (is_promised(entry)) {
      promised += cost;
    } else {
      by_last_use.insert({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, {entry, cost}});
      cached += cost;
    }
  }
  if (bytes + promised > room) {
    throw SubmitError(
        SubmitError::Kind::over_quota,
        fmt::format("this would pass your disk quota. Your batches leave {} of it, and uploaded "
                    "files that are still to be kept take {}; retire their batches, wait for their "
                    "delete_time, or ask the admin for more",
                    short_size(room), short_size(promised)));
  }
  bytes += promised + cached;
  for (const auto& [time, file] : by_last_use) {
    if (bytes <= room) break;
    if (claim_file(file.first, 0) && fs::remove(file.first)) bytes -= file.second;
  }
  if (bytes > room) throw files_exceed_quota(room);
}

FileStore::State FileStore::receive(const std::string& sha256, std::uintmax_t size,
                                    std::uintmax_t offset,
                                    const std::function<std::size_t(std::span<char>)>& read,
                                    double room) {
  using enum SubmitError::Kind;
  const fs::path partial = partial_of(path_of(sha256));
  Descriptor turn = lock_folder(folder_);
  const State before = look_up(sha256);
  if (before.is_whole) return before;
  if (offset > std::min(size, before.received)) {
    throw SubmitError(conflict, fmt::format("the server has only {} bytes of this file",
                                            std::min(size, before.received)));
  }
  make_room(cost_of(size), room, partial);
  Descriptor claimed = claim_file(partial, O_CREAT);
  if (!claimed) throw SubmitError(busy, "another transfer of this file is under way");
  GuardedFile file(project_, partial, Writer::adding, std::move(claimed), offset);
  file.reserve(size - offset);
  turn = Descriptor();

  std::vector<char> block(std::size_t{1} << 18U);
  for (std::size_t got = 0; (got = read(block)) > 0;) {
    if (got > size - file.size()) throw SubmitError(invalid, "the file is longer than its size");
    file.write({block.data(), got});
  }
  if (file.size() < size) return {false, file.size()};
  if (file_sha256(partial) != sha256) {
    fs::remove(partial);
    throw SubmitError(invalid, "the file does not have that SHA-256; did it change on its way?");
  }
  file.sync();
  fs::rename(partial, path_of(sha256));
  return {true, size};
}

std::vector<std::string> FileStore::add(const std::vector<std::string>& contents, double room) {
  std::vector<std::string> digests;
  std::map<fs::path, std::string_view> added;
  double bytes = 0;
  for (const std::string& content : contents) {
    const std::string& sha256 = digests.emplace_back(sha256_hex(content));
    if (!look_up(sha256).is_whole && added.emplace(path_of(sha256), content).second)
      bytes += cost_of(content.size());
  }
  if (added.empty()) return digests;
  const Descriptor turn = lock_folder(folder_);
  make_room(bytes, room, {});
  const auto draft_of = [](fs::path path) { return path += ".new"; };
  for (const auto& [path, content] : added)
    GuardedFile(project_, draft_of(path), Writer::adding).write(content);
  // Otherwise a crash could leave a file with the name, and without the content.
  sync_disk(folder_);
  for (const auto& [path, content] : added) fs::rename(draft_of(path), path);
  return digests;
}

fs::path FileStore::make_workspace() const {
  fs::path workspace = folder_ / random_token();
  fs::create_directory(workspace);
  return workspace;
}

// The mark has the size and no blocks. Once its lock is gone, it is evicted as any file is.
Descriptor FileStore::reserve(const fs::path& mark, std::uintmax_t bytes, double room) const {
  const Descriptor turn = lock_folder(folder_);
  make_room(cost_of(bytes), room, {});
  Descriptor claimed = claim_file(mark, O_CREAT);
  if (!claimed || ftruncate(claimed.get(), static_cast<off_t>(bytes)) != 0)
    throw_errno("cannot write " + mark.string());
  return claimed;
}

std::size_t sweep_file_stores(const config::Project& project) {
  std::size_t removed = 0;
  std::error_code none;
  for (const fs::directory_entry& store : fs::directory_iterator(root_of_stores(project), none)) {
    const Descriptor turn = lock_folder(store);
    for (const fs::directory_entry& entry : fs::directory_iterator(store)) {
      if (is_promised(entry) || entry.path().filename().native().starts_with(batch_hold_prefix))
        continue;
      std::error_code gone;
      const fs::file_time_type used = entry.last_write_time(gone);
      const auto period = entry.is_directory(gone) ? workspace_period : store_period;
      if (!gone && used < fs::file_time_type::clock::now() - period)
        removed += fs::remove_all(entry);
    }
  }
  return removed;
}

}  // namespace allot::project
