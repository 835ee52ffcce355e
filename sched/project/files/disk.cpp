#include "project/files/disk.h"

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

namespace allot::project {
namespace {

constexpr double reserves_needed = 1.5;  // To ask for more uploads.
constexpr std::uintmax_t bytes_between_checks = 1U << 20U;
constexpr std::uintmax_t largest_advance = 16U << 20U;

Descriptor create_file(const fs::path& path) {
  fs::create_directories(path.parent_path());
  fs::remove(path);
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) throw_errno("cannot write " + path.string());
  return file;
}

Descriptor open_folder(const fs::path& folder) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened) throw_errno("cannot open " + folder.string());
  return opened;
}

}  // namespace

Bytes space_to_leave(const config::Project& project, Writer writer) {
  return project.options.disk_reserve * (writer == Writer::adding ? 1 : 0.5);
}

bool has_room(const config::Project& project, const fs::path& place, std::uintmax_t bytes,
              Writer writer) {
  return has_free_space(place, space_to_leave(project, writer).value + static_cast<double>(bytes));
}

bool is_short_of_space(const config::Project& project) {
  const config::Options& options = project.options;
  if (!options.life_cycle) return false;
  const double needed = reserves_needed * options.disk_reserve.value;
  return !has_free_space(project.directory / options.upload_dir, needed) ||
         !has_free_space(project.directory / options.results_dir, needed);
}

std::string shortage_text(const config::Project& project) {
  return fmt::format(
      "The disk has too little free space, so no work is sent. Make it at least {:.0f} MB, or "
      "lower <allot_disk_reserve_mb>.",
      reserves_needed * project.options.disk_reserve.value / 1e6);
}

NoRoom::NoRoom(const config::Project& project, const fs::path& place)
    : std::runtime_error(
          fmt::format("the disk has no room for {}; {:.0f} MB are kept free for the database",
                      place.string(), project.options.disk_reserve.value / 1e6)) {}

GuardedFile::GuardedFile(const config::Project& project, const fs::path& path, Writer writer)
    : GuardedFile(project, path, writer, create_file(path), 0) {}

GuardedFile::GuardedFile(const config::Project& project, fs::path path, Writer writer,
                         Descriptor file, std::uintmax_t size)
    : project_(project),
      path_(std::move(path)),
      writer_(writer),
      file_(std::move(file)),
      size_(size),
      reserved_to_(size) {
  if (ftruncate(file_.get(), static_cast<off_t>(size)) != 0)
    throw_errno("cannot write " + path_.string());
}

GuardedFile::~GuardedFile() {
  if (reserved_to_ > size_) std::ignore = ftruncate(file_.get(), static_cast<off_t>(size_));
}

void GuardedFile::reserve(std::uintmax_t bytes) {
  if (size_ + bytes <= reserved_to_) return;
  const std::uintmax_t more = size_ + bytes - reserved_to_;
  const Descriptor turn = lock_folder(project_.directory / project_.options.upload_dir);
  if (!has_room(project_, path_, more, writer_)) throw NoRoom(project_, path_);
  const auto start = static_cast<off_t>(std::exchange(reserved_to_, size_ + bytes));
  if (fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, start, static_cast<off_t>(more)) != 0 &&
      errno != EOPNOTSUPP) {
    throw_errno("cannot write " + path_.string());
  }
}

void GuardedFile::write(std::string_view bytes) {
  if (size_ + bytes.size() > reserved_to_) reserve(bytes.size() + std::min(size_, largest_advance));
  // NFS and ZFS reserve nothing, so there this is what stops a large file.
  if ((size_ + bytes.size()) / bytes_between_checks > size_ / bytes_between_checks &&
      !has_room(project_, path_, 0, Writer::finishing)) {
    throw NoRoom(project_, path_);
  }
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (count < 0) throw_errno("cannot write " + path_.string());
    bytes.remove_prefix(static_cast<std::size_t>(count));
    size_ += static_cast<std::uintmax_t>(count);
  }
}

void GuardedFile::sync() {
  if (fdatasync(file_.get()) != 0) throw_errno("cannot write " + path_.string());
}

Descriptor lock_folder(const fs::path& folder) {
  fs::create_directories(folder);
  Descriptor lock = open_folder(folder);
  if (flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock " + folder.string());
  return lock;
}

Descriptor try_to_lock_folder(const fs::path& folder) {
  Descriptor lock = open_folder(folder);
  return flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Descriptor();
}

Descriptor share_folder(const fs::path& folder) {
  Descriptor lock = open_folder(folder);
  if (flock(lock.get(), LOCK_SH) != 0) throw_errno("cannot lock " + folder.string());
  return lock;
}

void sync_folder(const fs::path& folder) {
  if (fsync(open_folder(folder).get()) != 0) throw_errno("cannot write " + folder.string());
}

void sync_disk(const fs::path& folder) {
  if (syncfs(open_folder(folder).get()) != 0) throw_errno("cannot write " + folder.string());
}

}  // namespace allot::project
