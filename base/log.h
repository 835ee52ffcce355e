#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <spdlog/common.h>
#include <spdlog/fwd.h>

#include "base/files.h"

namespace allot {

using Level = spdlog::level::level_enum;

// The lines of one request, or of one event.
class LogBlock {
 public:
  // Control characters are replaced, so text from a host cannot forge a line.
  template <class... Args>
  void add(Level level, fmt::format_string<Args...> format, Args&&... args) {
    add_line(level, fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    add(Level::info, format, std::forward<Args>(args)...);
  }

  [[nodiscard]] bool empty() const { return lines_.empty(); }

  // One of a level above `info` starts with it, as in "[WARNING] ".
  [[nodiscard]] std::vector<std::string> lines() const;

  // Each line starts "2011-11-09 11:57:55.6499 [PID=2713 ] ".
  [[nodiscard]] std::string text() const;

  // An object for each line, with those of the following members that are set.
  [[nodiscard]] std::string json() const;

  std::string request;
  std::int64_t host = 0;
  std::int64_t user = 0;

 private:
  struct Line {
    Level level{};
    std::string text;
  };

  void add_line(Level level, std::string text);

  std::chrono::system_clock::time_point time_ = std::chrono::system_clock::now();
  std::vector<Line> lines_;
};

// Thread-safe. A block is never split between appends, so it stays whole among other processes'
// blocks too. If the file is moved or removed, the next block starts a new one.
class Log {
 public:
  // Writes to standard error while the file cannot be opened.
  explicit Log(fs::path file);

  void use_json(bool on) { json_ = on; }

  // Lines are dropped while the disk has less than this free. The log says when that begins and
  // ends.
  void leave_free(double bytes) { space_to_leave_ = bytes; }

  void write(const LogBlock& block) const {
    add(block);
    flush();
  }

  // Keeps the block until the next flush, or until there is enough to be worth a write.
  void add(const LogBlock& block) const;
  void flush() const;

  template <class... Args>
  void line(Level level, fmt::format_string<Args...> format, Args&&... args) const {
    LogBlock block;
    block.add(level, format, std::forward<Args>(args)...);
    write(block);
  }

 private:
  void open() const;
  [[nodiscard]] std::string within_space(std::string text) const;

  fs::path file_;
  std::atomic<bool> json_ = false;
  std::atomic<double> space_to_leave_ = 0;
  mutable std::mutex pending_mutex_;
  mutable std::string pending_;
  mutable std::mutex mutex_;  // For the file.
  mutable std::shared_ptr<spdlog::logger> logger_;
  mutable std::ptrdiff_t dropped_lines_ = 0;
  mutable std::uint64_t inode_ = 0;  // Of what was at the path when it was opened.
};

}  // namespace allot
