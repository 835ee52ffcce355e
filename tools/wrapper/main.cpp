// Runs a program that knows nothing of BOINC as a task, and talks to the client on its behalf.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* usage =
    "`allot version add` publishes this program, and BOINC clients run it. It starts the program\n"
    "that the file allot_program names, with the files stdin and stdout as its streams.\n";

int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

// The client's side of the task. Messages pass through slots in a shared file.
class Client {
 public:
  Client() {
    const int file = open("boinc_mmap_file", O_RDWR | O_CLOEXEC);
    void* memory = mmap(nullptr, sizeof(Slots), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED) slots_ = static_cast<Slots*>(memory);
  }

  [[nodiscard]] bool is_gone() const { return getppid() != id_; }

  // Such as "<suspend/>". Empty if there is none.
  std::string take_order() {
    Slot& slot = (*slots_)[0];
    if (!slot.full) return "";
    std::string order(slot.text.begin(), std::ranges::find(slot.text, '\0'));
    slot.full = false;
    return order;
  }

  void report(double cpu_seconds) {
    Slot& slot = (*slots_)[5];
    slot.full = false;
    std::snprintf(slot.text.data(), slot.text.size(), "<current_cpu_time>%f</current_cpu_time>\n",
                  cpu_seconds);
    slot.full = true;
  }

 private:
  struct Slot {
    std::atomic<bool> full;
    std::array<char, 1023> text;
  };
  using Slots = std::array<Slot, 8>;

  pid_t id_ = getppid();
  Slots unheard_{};  // For a run by hand.
  Slots* slots_ = &unheard_;
};

// For a file that it does not copy, the client leaves a note of where the real one is.
void follow_notes() {
  constexpr std::string_view opening = "<soft_link>";
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(".")) {
    if (entry.is_symlink() || !entry.is_regular_file() || entry.file_size() > 1024) continue;
    const std::string note = first_line(entry);
    if (!note.starts_with("<soft_link>../../")) continue;
    fs::remove(entry);
    fs::create_symlink(fs::absolute(note.substr(opening.size(), note.rfind('<') - opening.size())),
                       entry);
  }
}

// In a process group of its own, so that an order reaches whatever it starts.
pid_t start(std::string program, char** arguments) {
  const int input = checked(open(fs::exists("stdin") ? "stdin" : "/dev/null", O_RDONLY | O_CLOEXEC),
                            "cannot read stdin");
  const int output = checked(open("stdout", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                             "cannot write stdout");
  const pid_t id = checked(fork(), "cannot start " + program);
  setpgid(id, id);
  if (id > 0) return id;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  arguments[0] = program.data();
  execv(program.c_str(), arguments);
  std::perror(("allot-wrapper: cannot run " + program).c_str());
  _exit(127);
}

double cpu_seconds_so_far(pid_t program) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(program, &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

double seconds_of(timeval time) {
  return static_cast<double>(time.tv_sec) + (1e-6 * static_cast<double>(time.tv_usec));
}

// The program's exit status, or nothing if the client wants it gone.
std::optional<int> supervise(pid_t program, Client& client) {
  int status = 0;
  rusage used{};
  while (checked(wait4(program, &status, WNOHANG, &used), "lost the program") == 0) {
    const std::string order = client.take_order();
    if (client.is_gone() || order.starts_with("<quit") || order.starts_with("<abort")) return {};
    if (order.starts_with("<suspend")) kill(-program, SIGSTOP);
    if (order.starts_with("<resume")) kill(-program, SIGCONT);
    client.report(cpu_seconds_so_far(program));
    std::this_thread::sleep_for(100ms);
  }
  client.report(seconds_of(used.ru_utime) + seconds_of(used.ru_stime));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run(char** arguments) {
  const std::string name = first_line("allot_program");
  if (name.empty()) {
    std::fputs(usage, stderr);
    return EXIT_FAILURE;
  }
  Client client;
  // The wrapper of a client that was killed may still be ending its run here.
  flock(checked(open("boinc_lockfile", O_WRONLY | O_CREAT | O_CLOEXEC, 0666), "cannot lock"),
        LOCK_EX);
  follow_notes();

  const pid_t program = start("./" + name, arguments);
  const std::optional<int> status = supervise(program, client);
  kill(-program, SIGKILL);
  // Without this file the client takes the exit for an interruption, and starts again later.
  if (status) std::ofstream("boinc_finish_called") << *status << '\n';
  return status.value_or(EXIT_SUCCESS);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  try {
    return run(arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "allot-wrapper: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
