// How the wrapper tells the server that the program has failed.
//
// A client backs off from the whole project for each task that ends in an error. So the wrapper
// ends such a task as a success that lacks its outputs, and says what happened in the last line of
// standard error. Whoever overlooks that line still finds an output missing.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace allot::wrapping {

// The stock error codes of the same meanings. A program's own status is never negative.
inline constexpr int output_too_large = -131;
inline constexpr int output_missing = -163;

struct Failure {
  int status = 0;
  std::string cause;  // A clause on one line.

  friend bool operator==(const Failure&, const Failure&) = default;
};

// After the program's standard error, this may start the last lines of its standard output.
inline constexpr std::string_view output_heading = "allot-wrapper: standard output ended with:\n";

// Without a line end.
[[nodiscard]] std::string failure_line(const Failure& failure);

// Nothing unless the last line of `messages` that is not empty is such a line.
[[nodiscard]] std::optional<Failure> failure_in(std::string_view messages);

// What a task wrote to standard error, out of the <stderr_out> of its report. It is still escaped.
[[nodiscard]] std::string_view task_part_of(std::string_view stderr_out);

}  // namespace allot::wrapping
