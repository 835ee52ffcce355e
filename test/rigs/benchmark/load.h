#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "benchmark/server.h"
#include "fleet/computer.h"

namespace allot::benchmark {

struct Load {
  int in_flight = 64;
  int tasks = 1;       // Each request reports what its host holds, and asks for this many.
  int rounds = 1;      // How often each host calls.
  bool polls = false;  // Each host keeps its CPUs busy, and reports only that many.
  double rate = 0;     // Calls a second, evenly spaced. At 0, each follows the last at once.
};

struct Traffic {
  double seconds = 0;
  std::int64_t filled = 0;        // Requests that got all the tasks they asked for.
  std::vector<double> latencies;  // In seconds, sorted; one for each request.
};

// Finishes tasks and asks for more. Returns how many it should have after its call.
int prepare_call(fleet::Computer& computer, const Load& load);

// Throws if a reply is missing or is not whole.
[[nodiscard]] Traffic drive(Server& server, std::span<fleet::Computer> computers, const Load& load);

}  // namespace allot::benchmark
