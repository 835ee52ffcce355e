#include "project/apps/scripts.h"

#include <array>
#include <csignal>
#include <fstream>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "project/files/disk.h"

namespace allot::project {
namespace {

constexpr std::chrono::minutes script_time_limit{10};

std::vector<char*> as_c_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

// The server blocks and ignores signals that a script expects to get.
pid_t spawn_script(std::vector<std::string>& arguments, std::vector<std::string>& environment,
                   const fs::path& folder, int output) {
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  pid_t id = 0;
  const int error = posix_spawn(&id, arguments[0].c_str(), &actions, &attributes,
                                as_c_array(arguments).data(), as_c_array(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
  return id;
}

// What a script prints goes to scripts.out while the disk has room, and its end is kept.
class ScriptOutput {
 public:
  explicit ScriptOutput(const config::Project& project)
      : project_(project), log_(config::log_directory(project.directory) / "scripts.out") {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start a script");
    reading_ = Descriptor(ends[0]);
    writing_ = Descriptor(ends[1]);
    fs::create_directories(log_.parent_path());
  }

  [[nodiscard]] int descriptor() const { return writing_.get(); }

  // Returns whether anything came within that time.
  bool take(int milliseconds) {
    constexpr std::size_t kept_bytes = 500;
    pollfd waiting{reading_.get(), POLLIN};
    if (poll(&waiting, 1, milliseconds) <= 0) return false;
    std::string block(65536, '\0');
    block.resize(static_cast<std::size_t>(
        std::max<ssize_t>(0, read(waiting.fd, block.data(), block.size()))));
    if (has_room(project_, log_, block.size(), Writer::adding))
      std::ofstream(log_, std::ios::app) << block;
    end_ += block;
    end_.erase(0, end_.size() - std::min(end_.size(), kept_bytes));
    return true;
  }

  [[nodiscard]] std::string last_words() const {
    return printable(valid_utf8(fmt::to_string(fmt::join(split(end_, "\r\n"), " | "))));
  }

 private:
  const config::Project& project_;
  fs::path log_;
  Descriptor reading_;
  Descriptor writing_;
  std::string end_;
};

}  // namespace

std::string ScriptEnding::text() const {
  return fmt::format("ended with status {}{}{}", status, last_words.empty() ? "" : ": ",
                     last_words);
}

fs::path script_path(const config::Project& project, std::string_view app, std::string_view role) {
  return project.directory / "bin" / fmt::format("{}_{}", app, role);
}

ScriptEnding Scripts::run(std::string_view role, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), script_path(project, app, role));
  // Under CGI the rest of our environment is a stranger's request.
  std::vector<std::string> environment{"ALLOT_JOB=" + job, "ALLOT_BATCH=" + batch,
                                       "BOINC_PROJECT_DIR=" + project.directory.string()};
  for (const char* name : {"PATH", "HOME", "LANG", "TMPDIR"}) {
    if (const char* value = std::getenv(name))
      environment.push_back(fmt::format("{}={}", name, value));
  }
  ScriptOutput output(project);
  const pid_t id = spawn_script(arguments, environment, project.directory, output.descriptor());

  const auto deadline = std::chrono::steady_clock::now() + script_time_limit;
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(id, &status, WNOHANG)) == 0) {
    if (interrupted() || std::chrono::steady_clock::now() > deadline) kill(-id, SIGKILL);
    output.take(2);
  }
  output.take(0);
  if (ended != id || !WIFEXITED(status)) {
    throw std::runtime_error(arguments[0] + " was killed, or took more than ten minutes");
  }
  return {WEXITSTATUS(status), output.last_words()};
}

}  // namespace allot::project
