#pragma once

#include <cstdint>

#include "cli/commands.h"

namespace allot::cli {

struct Simulation {
  fs::path scenario;  // Empty for the built-in one.
  std::uint64_t seed = 1;
  fs::path svg;
  fs::path trace;
};

void simulate(const Context& context, const Simulation& wanted);

}  // namespace allot::cli
