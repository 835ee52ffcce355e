#include "project/scripts.h"

#include <csignal>
#include <stdexcept>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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
                   const fs::path& folder, const fs::path& output) {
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
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0644);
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

}  // namespace

fs::path script_path(const config::Project& project, std::string_view app, std::string_view role) {
  return project.directory / "bin" / fmt::format("{}_{}", app, role);
}

int Scripts::run(std::string_view role, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), script_path(project, app, role));
  // Under CGI the rest of our environment is a stranger's request.
  std::vector<std::string> environment{"ALLOT_JOB=" + job, "ALLOT_BATCH=" + batch,
                                       "BOINC_PROJECT_DIR=" + project.directory.string()};
  for (const char* name : {"PATH", "HOME", "LANG", "TMPDIR"}) {
    if (const char* value = std::getenv(name))
      environment.push_back(fmt::format("{}={}", name, value));
  }
  const fs::path logs = config::log_directory(project.directory);
  fs::create_directories(logs);
  const pid_t id = spawn_script(arguments, environment, project.directory, logs / "scripts.out");

  const auto deadline = std::chrono::steady_clock::now() + script_time_limit;
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(id, &status, WNOHANG)) == 0) {
    if (interrupted() || std::chrono::steady_clock::now() > deadline) kill(-id, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  if (ended != id || !WIFEXITED(status)) {
    throw std::runtime_error(arguments[0] + " was killed, or took more than ten minutes");
  }
  return WEXITSTATUS(status);
}

}  // namespace allot::project
