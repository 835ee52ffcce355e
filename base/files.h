#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace allot {

namespace fs = std::filesystem;

inline constexpr fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
inline constexpr fs::perms world_readable =
    owner_only | fs::perms::group_read | fs::perms::others_read;

// Both throw std::system_error with the path in its message.
[[nodiscard]] std::string read_file(const fs::path& path);

// Creates missing folders. A reader sees the old content or the new, never a part of either.
void write_file(const fs::path& path, std::string_view content, fs::perms mode = world_readable);

// Whether that many bytes are free on the disk that holds `path`, or would hold it.
[[nodiscard]] bool has_free_space(fs::path path, double bytes);

// Throws std::system_error for the current errno.
[[noreturn]] void throw_errno(const std::string& what);

// The usual soft limit is too low for a process that holds a connection for each waiting request.
void raise_descriptor_limit();

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release();

 private:
  int fd_;
};

}  // namespace allot
