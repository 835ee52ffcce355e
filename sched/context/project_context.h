#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

#include "base/log.h"
#include "config/project.h"

namespace allot {

// What every part of a server needs of its project: the log, and the files, which are read again
// whenever they change. Thread-safe.
class ProjectContext {
 public:
  explicit ProjectContext(fs::path directory)
      : directory_(std::move(directory)),
        log_(config::log_directory(directory_) / "scheduler.log") {}

  [[nodiscard]] const Log& log() const { return log_; }

  // After a bad edit this stays the last good reading. Null if there never was one.
  [[nodiscard]] std::shared_ptr<const config::Project> current();

  // If an edited database login fails, the one that works is kept. This tries the edited one again,
  // at most every few seconds, and returns why it still fails. Empty if there is no such login.
  std::string retry_login();

  [[nodiscard]] bool is_stopped() const;

  struct State {
    std::shared_ptr<const config::Project> project;
    bool stopped = false;
  };

  // Up to a tenth of a second old, unless it has been expired since.
  [[nodiscard]] State state();
  void expire_state();

 private:
  struct FailedLogin {
    DatabaseLogin login;
    std::string why;
    std::chrono::steady_clock::time_point tried_at;
  };

  void keep_working_login(config::Project& edited, LogBlock& lines);

  fs::path directory_;
  Log log_;
  std::mutex mutex_;
  std::mutex state_mutex_;
  State state_;
  std::chrono::steady_clock::time_point state_read_at_;
  std::string fingerprint_;
  std::string folders_;
  std::chrono::steady_clock::time_point folders_read_at_;
  std::shared_ptr<const config::Project> project_;
  FailedLogin failed_login_;
};

}  // namespace allot
