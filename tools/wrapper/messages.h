// The task's standard error, which the client sends along with its report.
#pragma once

#include <filesystem>
#include <optional>

#include "wrapping/failure.h"

namespace allot::wrapper {

// The failure of a program that has ended with that status, as a shell gives it.
[[nodiscard]] wrapping::Failure failure_with(int status);

// Ends the messages with the failure, if there is one, and the last lines of `standard_output`. It
// cuts the middle out of long ones, since a client may drop either end.
void close_messages(const std::optional<wrapping::Failure>& failure,
                    const std::filesystem::path& standard_output);

}  // namespace allot::wrapper
