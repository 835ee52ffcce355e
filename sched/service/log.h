#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/files.h"

namespace spdlog {
class logger;
}

namespace allot::service {

// The lines of one request. Each starts "2011-11-09 11:57:55.6499 [PID=2713 ] ".
class LogBlock {
 public:
  LogBlock();

  // Control characters are replaced, so text from a host cannot forge a line.
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    add_line(fmt::format(format, std::forward<Args>(args)...));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add_line(std::string_view line);

  std::string prefix_;
  std::string text_;
};

// Thread-safe. A block is one append, so it stays whole among other processes' blocks too.
class Log {
 public:
  // Writes to standard error if the file cannot be opened.
  explicit Log(const fs::path& file);

  void write(const LogBlock& block) const;

  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) const {
    LogBlock block;
    block.add(format, std::forward<Args>(args)...);
    write(block);
  }

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace allot::service
