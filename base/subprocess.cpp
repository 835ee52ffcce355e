#include "base/subprocess.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <stdexcept>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

namespace allot {
namespace {

// Places in process_status().
constexpr std::size_t threads_field = 17;
constexpr std::size_t start_time_field = 19;

std::string locate(const std::string& program) {
  if (contains(program, "/")) return fs::absolute(program).string();
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format("{}:/usr/sbin", path != nullptr ? path : "/usr/bin");
  for (const std::string_view folder : split(folders, ":")) {
    const fs::path candidate = fs::absolute(folder) / program;
    if (access(candidate.c_str(), X_OK) == 0) return candidate.string();
  }
  throw std::runtime_error(program + " is not installed");
}

std::vector<std::string> environment_of(const Command& command) {
  const auto& changes = command.environment;
  std::vector<std::string> entries;
  for (char** entry = environ; command.inherits_environment && *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!changes.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A process id alone may since have gone to another program, so its start time is kept with it.
std::string start_time(pid_t id) {
  const auto status = process_status(id);
  if (status.size() <= start_time_field) return "";
  // A killed process keeps its files and ports until its last thread has gone.
  return status[0] != "Z" || status[threads_field] != "1" ? status[start_time_field] : "";
}

// For a process that adopts orphans: those of each child that it kills are its next children.
void kill_all_children() {
  for (bool any = true; any;) {
    std::array<char, 4096> list{};
    const Descriptor file(open("/proc/thread-self/children", O_RDONLY));
    const char* const end =
        list.data() + std::max<ssize_t>(0, read(file.get(), list.data(), list.size()));
    any = false;
    for (const char* at = list.data(); at < end; ++at) {
      pid_t child = 0;
      at = std::from_chars(at, end, child).ptr;
      if (at == end || child <= 0 || kill(child, SIGKILL) != 0)
        continue;  // A space follows each whole id.
      waitpid(child, nullptr, 0);
      any = true;
    }
  }
}

// Returns only in a new child, which the caller then guards. Every signal must be blocked.
void fork_under_guard(pid_t parent, int failures) {
  prctl(PR_SET_NAME, "allot-guard");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = getppid() == parent ? fork() : -1;
  if (child == 0) {
    setpgid(0, 0);  // So that it may signal its own group.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return;
  }
  close(failures);
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGTERM}) sigaddset(&awaited, signal);
  int status = 0;
  while (child > 0 && sigwaitinfo(&awaited, nullptr) != SIGTERM) {
    if (waitpid(child, &status, WNOHANG) != child) continue;
    if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
    break;
  }
  if (child > 0) kill(-child, SIGKILL);
  kill_all_children();
  kill(getpid(), SIGKILL);
  _exit(EXIT_FAILURE);
}

// What a child needs, made beforehand: after a fork() among threads it must not allocate.
struct Launch {
  const Command& command;
  std::vector<char*> argv;
  std::vector<char*> envp;
  int input = -1;
  int output = -1;
  int failures = -1;  // Takes the errno of a start that fails.
  pid_t parent = getpid();

  [[noreturn]] void become() const {
    constexpr int report = STDERR_FILENO + 1;
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    // A server ignores signals that a program expects to get.
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
    // In a session of its own, a signal that the program sends to its group cannot reach us.
    setsid();
    if (command.record.empty()) prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (failures != report) dup3(failures, report, O_CLOEXEC);
    closefrom(report + 1);
    if (command.guarded) fork_under_guard(parent, report);
    sigemptyset(&signals);
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    if (chdir(command.directory.c_str()) == 0) execve(argv[0], argv.data(), envp.data());
    const int error = errno;
    std::ignore = write(report, &error, sizeof error);
    _exit(127);
  }
};

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  reading = Descriptor(ends[0]);
  writing = Descriptor(ends[1]);
}

Process::Process(const Command& command)
    : name_(fs::path(command.arguments.at(0)).filename().string()), output_(command.output) {
  std::vector<std::string> arguments = command.arguments;
  arguments[0] = locate(arguments[0]);
  std::vector<std::string> environment = environment_of(command);
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor output(open(output_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640));
  if (!output) throw_errno("cannot write " + output_.string());
  Pipe failures;
  const Launch launch{command,
                      pointers_to(arguments),
                      pointers_to(environment),
                      command.input >= 0 ? command.input : nothing.get(),
                      command.output_to >= 0 ? command.output_to : output.get(),
                      failures.writing.get()};

  id_ = fork();
  if (id_ < 0) throw_errno("cannot start " + name_);
  if (id_ == 0) launch.become();
  try {
    if (!command.record.empty()) record_process(command.record, id_);
  } catch (const std::exception&) {
    stop(SIGKILL);  // Nobody could find it later.
    throw;
  }
  failures.writing = Descriptor();
  if (int error = 0; read(failures.reading.get(), &error, sizeof error) > 0) {
    wait();
    throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);
  }
}

Process::Process(Process&& other) noexcept
    : name_(std::move(other.name_)),
      output_(std::move(other.output_)),
      id_(std::exchange(other.id_, 0)),
      status_(other.status_),
      killed_(other.killed_),
      peak_memory_(other.peak_memory_),
      final_cpu_seconds_(other.final_cpu_seconds_) {}

Process::~Process() {
  if (id_ > 0) stop();
}

void Process::reap(int options) {
  int status = 0;
  rusage used{};
  if (!status_ && wait4(id_, &status, options, &used) == id_) {
    peak_memory_ = 1024 * static_cast<double>(used.ru_maxrss);
    final_cpu_seconds_ = static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    killed_ = !WIFEXITED(status);
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
}

bool Process::is_running() {
  reap(WNOHANG);
  return !status_;
}

int Process::thread_count() const { return std::stoi(process_status(id_).at(threads_field)); }

double Process::memory_figure(std::string_view label) const {
  if (status_) return 0;
  const std::string status = read_file(fmt::format("/proc/{}/status", id_));
  const auto kilobytes = dotted_numbers(trim(after(status, label)));
  return kilobytes.empty() ? 0 : 1024.0 * kilobytes.front();
}

double Process::cpu_seconds() const {
  if (status_) return final_cpu_seconds_;
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(id_, &clock) != 0 || clock_gettime(clock, &used) != 0)
    fail("has stopped");
  return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

int Process::wait() {
  reap(0);
  return status_.value_or(-1);
}

int Process::stop(int signal) {
  if (is_running()) kill(id_, signal);
  if (!eventually([&] { return !is_running(); })) kill(id_, SIGKILL);
  return wait();
}

void Process::await(const std::function<bool()>& is_ready) {
  if (!eventually([&] { return !is_running() || is_ready(); })) fail("did not get ready in time");
  if (!is_running()) fail("stopped");
}

void Process::require_success() {
  if (wait() != 0) fail("failed");
}

void Process::fail(std::string_view how) const {
  constexpr std::size_t bytes_shown = 1000;
  const std::string output = read_file(output_);
  const std::size_t start =
      output.size() > bytes_shown ? output.find('\n', output.size() - bytes_shown) : 0;
  throw std::runtime_error(fmt::format("{} {}. The end of {}:\n{}", name_, how, output_.string(),
                                       trim(output.substr(std::min(start, output.size())))));
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

std::vector<std::string> process_status(pid_t id) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), line);
  // The second field is the program's name in brackets, and may hold blanks.
  const auto fields = split(std::string_view(line).substr(line.rfind(')') + 1), " ");
  return {fields.begin(), fields.end()};
}

void record_process(const fs::path& record, pid_t id) {
  write_file(record, fmt::format("{} {}\n", id, start_time(id)));
}

pid_t recorded_process(const fs::path& record) {
  pid_t id = 0;
  std::string started;
  std::ifstream(record) >> id >> started;
  return id > 0 && !started.empty() && start_time(id) == started ? id : 0;
}

fs::path sibling_program(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

ScratchFolder::ScratchFolder() {
  std::string pattern = (fs::temp_directory_path() / "allot.XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw_errno("cannot create " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace allot
