#include "wrapper/processes.h"

#include <charconv>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

namespace allot::wrapper {
namespace {

constexpr std::chrono::milliseconds between_kills{5};

std::vector<pid_t> all_process_ids() {
  std::vector<pid_t> ids;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    pid_t id = 0;
    std::from_chars(name.data(), name.data() + name.size(), id);
    if (id > 0) ids.push_back(id);
  }
  return ids;
}

// Empty if the process has gone, or is another user's.
std::string process_file(pid_t id, const char* name) {
  std::ostringstream text;
  text << std::ifstream("/proc/" + std::to_string(id) + '/' + name).rdbuf();
  return text.str();
}

Process read_process(pid_t id) {
  // The fields are counted from the state, which follows a name that may hold anything.
  const std::string text = process_file(id, "stat");
  std::istringstream rest(text.substr(text.rfind(')') + 1));
  const std::vector<std::string> fields(std::istream_iterator<std::string>(rest), {});
  if (fields.size() < 15) return {};
  Process process{id, std::stoi(fields[1]), std::stoi(fields[3]), fields[0] == "T"};
  for (std::size_t ticks = 11; ticks < 15; ++ticks)
    process.cpu_seconds += std::stod(fields[ticks]) / static_cast<double>(sysconf(_SC_CLK_TCK));
  return process;
}

}  // namespace

std::vector<Process> descendants_of(pid_t ancestor) {
  std::multimap<pid_t, Process> by_parent;
  for (const pid_t id : all_process_ids()) {
    const Process process = read_process(id);
    by_parent.emplace(process.parent, process);
  }
  std::vector<Process> found;
  const auto add_children = [&](pid_t parent) {
    while (auto child = by_parent.extract(parent)) found.push_back(child.mapped());
  };
  add_children(ancestor);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile.
  for (std::size_t i = 0; i < found.size(); ++i) add_children(found[i].id);
  return found;
}

void signal_descendants(pid_t ancestor, int signal) {
  constexpr int most_rounds = 20;
  std::set<pid_t> reached;
  for (int round = 0; round < most_rounds; ++round) {
    const std::size_t before = reached.size();
    for (const Process& process : descendants_of(ancestor)) {
      if (reached.insert(process.id).second) kill(process.id, signal);
    }
    // A running program has new children all the time, which need no telling to go on.
    if (reached.size() == before || signal == SIGCONT) return;
  }
}

// They are stopped first, or a script could take its next step when its child dies.
void kill_own_descendants() {
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (ended > 0) continue;
    signal_descendants(getpid(), SIGSTOP);
    signal_descendants(getpid(), SIGKILL);
    std::this_thread::sleep_for(between_kills);
  }
}

void kill_marked(const std::string& entry) {
  for (bool any = true; any;) {
    any = false;
    for (const pid_t id : all_process_ids()) {
      const std::string environment = '\0' + process_file(id, "environ");
      if (environment.find('\0' + entry + '\0') != std::string::npos && kill(id, SIGKILL) == 0)
        any = true;
    }
    if (any) std::this_thread::sleep_for(between_kills);
  }
}

}  // namespace allot::wrapper
