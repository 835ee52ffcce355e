// Finding and signalling every process that a program has started, through /proc.
#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

namespace allot::wrapper {

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t session = 0;
  bool stopped = false;
  double cpu_seconds = 0;  // With those of the children that it has waited for.
};

// At any depth, and without `ancestor` itself.
[[nodiscard]] std::vector<Process> descendants_of(pid_t ancestor);

// Also reaches those that are started meanwhile.
void signal_descendants(pid_t ancestor, int signal);

// For a process that adopts orphans. Returns once it has no child left.
void kill_own_descendants();

// Kills every process that has this entry in its environment, and returns once they have gone.
void kill_marked(const std::string& entry);

}  // namespace allot::wrapper
