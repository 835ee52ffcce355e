#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

namespace allot {

// The body of a main(): an exception becomes "name: message" on standard error, and a failure.
inline int run_program(const char* name, int (*run)(int, char**), int argc, char** argv) noexcept {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name, error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace allot
