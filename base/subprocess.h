// Starting and stopping other programs.
#pragma once

#include <chrono>
#include <csignal>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "base/files.h"

namespace allot {

struct Command {
  std::vector<std::string> arguments;  // The first is looked for on PATH and in /usr/sbin.
  fs::path directory = ".";
  fs::path output = "/dev/null";  // Both streams are appended to it.
  std::map<std::string, std::string> environment;
  bool inherits_environment = true;
  int input = -1;      // A descriptor to become standard input.
  int output_to = -1;  // One to take the place of `output`.

  // A guard stands between us and the program. When the guard is stopped or we die, it kills the
  // program with all that it has started.
  bool guarded = false;

  // Given a file to note its id in, the process outlives us. Otherwise it is told to stop if we
  // die.
  fs::path record;
};

struct Pipe {
  Pipe();

  Descriptor reading;
  Descriptor writing;
};

// Stops its process when destroyed, unless that was released.
class Process {
 public:
  // Throws if the program cannot be started.
  explicit Process(const Command& command);
  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] bool is_running();
  [[nodiscard]] int thread_count() const;

  // User and system time so far, of all its threads.
  [[nodiscard]] double cpu_seconds() const;

  // In bytes: what it has now, and the most that it has had. Both are 0 once it has ended.
  [[nodiscard]] double resident_memory() const { return memory_figure("VmRSS:"); }
  [[nodiscard]] double most_memory_so_far() const { return memory_figure("VmHWM:"); }

  // In bytes, once the process has ended.
  [[nodiscard]] double peak_memory() const { return peak_memory_; }

  // Both return the exit status, or 128 plus the signal that ended the process.
  int wait();
  int stop(int signal = SIGTERM);

  // Once it has ended.
  [[nodiscard]] bool was_killed() const { return killed_; }

  // Waits for `is_ready`. Throws, with the end of the output, if the process ends or takes too
  // long.
  void await(const std::function<bool()>& is_ready);

  // Throws, with the end of the output, unless the process succeeds.
  void require_success();

  void release() { id_ = 0; }

 private:
  void reap(int options);
  [[nodiscard]] double memory_figure(std::string_view label) const;
  [[noreturn]] void fail(std::string_view how) const;

  std::string name_;
  fs::path output_;
  pid_t id_ = 0;
  std::optional<int> status_;
  bool killed_ = false;
  double peak_memory_ = 0;
  double final_cpu_seconds_ = 0;
};

// Polls until `condition` holds; false if it did not in time.
[[nodiscard]] bool eventually(const std::function<bool()>& condition,
                              std::chrono::seconds timeout = std::chrono::seconds{60});

// The fields of /proc/<id>/stat from the third, its state, on. Empty if there is no such process.
[[nodiscard]] std::vector<std::string> process_status(pid_t id);

// Writes a record like a Command's for a process that is running already.
void record_process(const fs::path& record, pid_t id);

// The id in a Command's record, or 0 if that process is not running.
[[nodiscard]] pid_t recorded_process(const fs::path& record);

// A program that was built or installed beside the running one.
[[nodiscard]] fs::path sibling_program(std::string_view name);

// A new folder that is removed with everything in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace allot
