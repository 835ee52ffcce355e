// One run of the program, which leaves no process behind.
//
// The wrapper starts a keeper, and the keeper starts the program. Both adopt orphans, so whatever
// the program starts stays their descendant, even in a session of its own. Each kills them all when
// the other dies. If both are killed at once, the next run finds the survivors by a variable in
// their environment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wrapper/client.h"

namespace allot::wrapper {

struct Program {
  std::vector<std::string> arguments;  // The first is its path from `folder`.
  std::filesystem::path folder;
  std::filesystem::path input;
  std::filesystem::path output;                  // Appended to.
  std::function<std::uintmax_t()> output_bytes;  // Of all its outputs so far.
  std::function<std::optional<int>()>
      reason_to_stop;  // The status with which to stop it now, if any.
};

// Ends whatever an earlier run in that folder has left.
void kill_survivors(const std::filesystem::path& folder);

// Follows the client's orders meanwhile. Returns the exit status as a shell gives it, or nothing if
// the run was interrupted.
[[nodiscard]] std::optional<int> run(const Program& program, Client& client);

}  // namespace allot::wrapper
