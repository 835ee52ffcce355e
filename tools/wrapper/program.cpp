#include "wrapper/program.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "wrapper/processes.h"

namespace allot::wrapper {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* folder_variable = "ALLOT_FOLDER";

// The end of a pipeline such as `> >(xz >out.xz)` is still at work when the program exits.
constexpr std::chrono::milliseconds straggler_tick{20};
constexpr int idle_ticks_allowed = 5 * 50;
constexpr int busy_ticks_allowed = 600 * 50;
constexpr double busy_cpu_seconds = 0.5;

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT}) sigaddset(&signals, signal);
  return signals;
}

// Waits until a child changes, for at most that long. Returns whether a signal asks us to stop.
bool is_told_to_stop(std::chrono::nanoseconds wait) {
  const sigset_t signals = awaited_signals();
  const timespec time{.tv_nsec = wait.count()};
  const int signal = sigtimedwait(&signals, nullptr, &time);
  return signal > 0 && signal != SIGCHLD;
}

// As in a shell, no signal is blocked or ignored. The client ignores SIGPIPE, for one.
[[noreturn]] void become(Program program, int input, int output) {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setenv(folder_variable, program.folder.c_str(), 1);
  setenv("PWD", program.folder.c_str(), 1);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);

  std::vector<char*> arguments(program.arguments.size() + 1);
  std::ranges::transform(program.arguments, arguments.begin(),
                         [](std::string& argument) { return argument.data(); });
  if (chdir(program.folder.c_str()) == 0) execv(arguments[0], arguments.data());
  const std::string fault =
      errno == ENOENT && access(arguments[0], F_OK) == 0
          ? "allot-wrapper: this host lacks the interpreter (after #!) or the loader of "
          : "allot-wrapper: cannot run ";
  std::perror((fault + program.arguments[0]).c_str());
  _exit(127);
}

// The processes that the program has left in its session. Time while they are suspended does not
// count.
class Stragglers {
 public:
  enum class State : std::uint8_t { busy, gone, idle, endless };

  explicit Stragglers(const Program& program) : program_(program) {}

  // To be called once in each tick.
  State look() {
    std::vector<Process> left = descendants_of(getpid());
    std::erase_if(left, [](const Process& process) { return process.session != getpid(); });
    if (left.empty()) return State::gone;
    if (std::ranges::all_of(left, &Process::stopped) && ticks_ > 0) return State::busy;
    if (ticks_++ % idle_ticks_allowed != 0) return State::busy;

    double cpu_seconds = 0;
    for (const Process& process : left) cpu_seconds += process.cpu_seconds;
    const std::uintmax_t bytes = program_.output_bytes();
    const bool has_worked =
        std::abs(cpu_seconds - cpu_seconds_) > busy_cpu_seconds || bytes != bytes_;
    cpu_seconds_ = cpu_seconds;
    bytes_ = bytes;
    if (ticks_ > 1 && !has_worked) return State::idle;
    return ticks_ > busy_ticks_allowed ? State::endless : State::busy;
  }

 private:
  const Program& program_;
  int ticks_ = 0;
  double cpu_seconds_ = 0;
  std::uintmax_t bytes_ = 0;
};

// The program's status, once its stragglers have ended or fallen idle.
std::optional<int> await_program(const Program& program, pid_t id) {
  std::optional<int> status;
  Stragglers stragglers(program);
  while (!is_told_to_stop(status ? straggler_tick : std::chrono::milliseconds{900})) {
    int ending = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &ending, WNOHANG)) > 0;) {
      if (ended == id) status = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
    }
    if (!status) continue;
    switch (stragglers.look()) {
      case Stragglers::State::busy:
        break;
      case Stragglers::State::gone:
        // When the system shuts down, the signal that ended the program has reached us too.
        return is_told_to_stop({}) ? std::nullopt : status;
      case Stragglers::State::idle:
        std::fputs("allot-wrapper: ending the idle processes that the program left\n", stderr);
        return status;
      case Stragglers::State::endless:
        std::fputs("allot-wrapper: the program left processes that are still at work\n", stderr);
        return EXIT_FAILURE;
    }
  }
  return std::nullopt;
}

// Exits with the program's status, or kills itself if there is none.
[[noreturn]] void keep(const Program& program, pid_t wrapper, int input, int output) noexcept {
  setsid();
  prctl(PR_SET_NAME, "allot-keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const pid_t id = getppid() == wrapper ? fork() : -1;
  if (id == 0) become(program, input, output);
  const std::optional<int> status = id > 0 ? await_program(program, id) : std::nullopt;
  kill_own_descendants();
  if (!status) raise(SIGKILL);
  _exit(status.value_or(EXIT_FAILURE));
}

double cpu_seconds_of_descendants() {
  double seconds = 0;
  for (const Process& process : descendants_of(getpid())) seconds += process.cpu_seconds;
  return seconds;
}

double cpu_seconds_of_ended_children() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         (1e-6 * static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec));
}

std::optional<int> supervise(const Program& program, pid_t keeper, Client& client) {
  Clock::time_point next_report;
  while (!is_told_to_stop(std::chrono::milliseconds{100})) {
    int ending = 0;
    if (checked(waitpid(keeper, &ending, WNOHANG), "lost the program") > 0) {
      client.report(cpu_seconds_of_ended_children());
      if (!WIFEXITED(ending) || is_told_to_stop({})) break;
      return WEXITSTATUS(ending);
    }
    const std::string order = client.take_order();
    if (client.is_gone() || order.starts_with("<quit") || order.starts_with("<abort")) break;
    if (order.starts_with("<suspend")) signal_descendants(keeper, SIGSTOP);
    if (order.starts_with("<resume")) signal_descendants(keeper, SIGCONT);
    if (const std::optional<int> status = program.reason_to_stop()) return status;
    if (Clock::now() < next_report) continue;
    client.report(cpu_seconds_of_descendants());
    next_report = Clock::now() + std::chrono::seconds{1};
  }
  return std::nullopt;
}

}  // namespace

void kill_survivors(const std::filesystem::path& folder) {
  kill_marked(std::string(folder_variable) + '=' + folder.string());
}

std::optional<int> run(const Program& program, Client& client) {
  const int input =
      checked(open(program.input.c_str(), O_RDONLY | O_CLOEXEC), "cannot read standard input");
  const int output = checked(open(program.output.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666),
                             "cannot write standard output");
  lseek(output, 0, SEEK_END);  // With O_APPEND, a program that seeks would corrupt its output.
  const sigset_t signals = awaited_signals();
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  const pid_t wrapper = getpid();
  const pid_t keeper = checked(fork(), "cannot start " + program.arguments.at(0));
  if (keeper == 0) keep(program, wrapper, input, output);
  const std::optional<int> status = supervise(program, keeper, client);
  kill_own_descendants();
  return status;
}

}  // namespace allot::wrapper
