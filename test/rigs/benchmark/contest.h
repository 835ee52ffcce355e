#pragma once

#include <vector>

#include "benchmark/figures.h"
#include "benchmark/load.h"
#include "benchmark/server.h"
#include "benchmark/testbed.h"

namespace allot::benchmark {

struct Contest {
  Setup setup;
  Load load{.rounds = 5};
  std::vector<Contender> contenders;
  int runs = 1;
  int callers = 0;       // How many of the computers make one run, in rotation. 0 is all.
  int reservations = 0;  // If any, the one contender is then measured with dedicated hosts.
  double flood = 0;      // If set, it is then offered this many times what it can serve.
  std::string disturbance;
};

// The contenders take turns on one project. Returns the medians of each.
[[nodiscard]] std::vector<Figures> hold(const Contest& contest);

}  // namespace allot::benchmark
