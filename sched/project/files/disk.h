// Writing files without filling the disk.
//
// The database is often on the same disk, and MariaDB can lose rows on a full one. So every writer
// takes its space from the file system before it uses it, and they take turns to do that. However
// many threads and processes write, the project's reserve stays free.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "config/project.h"

namespace allot::project {

using Sink = std::function<void(std::string_view)>;

enum class Writer : std::uint8_t {
  adding,     // Uploads and inputs leave the whole reserve.
  finishing,  // Answers and logs may use half of it, so that jobs end and their files can go.
};

[[nodiscard]] Bytes space_to_leave(const config::Project& project, Writer writer);
[[nodiscard]] bool has_room(const config::Project& project, const fs::path& place,
                            std::uintmax_t bytes, Writer writer);

// Whether a project that takes its own uploads has so little room that it should ask for no more.
[[nodiscard]] bool is_short_of_space(const config::Project& project);

// That in words for the admin, with its cure.
[[nodiscard]] std::string shortage_text(const config::Project& project);

class NoRoom : public std::runtime_error {
 public:
  NoRoom(const config::Project& project, const fs::path& place);
};

// Appends to a file. Every member throws NoRoom, or std::system_error with the path. Space that was
// reserved and not used is given back at the end.
class GuardedFile {
 public:
  // Creates it empty, with any missing folders.
  GuardedFile(const config::Project& project, const fs::path& path, Writer writer);

  // Goes on with an open file, after its first `size` bytes.
  GuardedFile(const config::Project& project, fs::path path, Writer writer, Descriptor file,
              std::uintmax_t size);

  GuardedFile(const GuardedFile&) = delete;
  GuardedFile& operator=(const GuardedFile&) = delete;
  ~GuardedFile();

  // For that many more. write() reserves by itself what has not been.
  void reserve(std::uintmax_t bytes);
  void write(std::string_view bytes);
  void sync();

  [[nodiscard]] std::uintmax_t size() const { return size_; }

 private:
  const config::Project& project_;
  fs::path path_;
  Writer writer_;
  Descriptor file_;
  std::uintmax_t size_ = 0;
  std::uintmax_t reserved_to_ = 0;
};

// Waits until the process holds an exclusive lock on the folder, which it creates if need be.
[[nodiscard]] Descriptor lock_folder(const fs::path& folder);

// The same without waiting. It is empty if somebody holds a lock on the folder.
[[nodiscard]] Descriptor try_to_lock_folder(const fs::path& folder);

// As lock_folder(), but others may hold this lock too. Whoever gives jobs files that are published
// already holds it on the project's folder, and whoever removes such files holds the exclusive one.
[[nodiscard]] Descriptor share_folder(const fs::path& folder);

// Makes the names in a folder durable, or everything on its file system.
void sync_folder(const fs::path& folder);
void sync_disk(const fs::path& folder);

}  // namespace allot::project
