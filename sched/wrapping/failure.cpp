#include "wrapping/failure.h"

#include <charconv>

namespace allot::wrapping {
namespace {

constexpr std::string_view failure_opening = "allot-wrapper: failed with status ";

}  // namespace

std::string failure_line(const Failure& failure) {
  return std::string(failure_opening) + std::to_string(failure.status) + ": " + failure.cause;
}

std::optional<Failure> failure_in(std::string_view messages) {
  std::string_view line = messages.substr(0, messages.find_last_not_of(" \r\n") + 1);
  line.remove_prefix(line.rfind('\n') + 1);
  if (!line.starts_with(failure_opening)) return std::nullopt;
  line.remove_prefix(failure_opening.size());
  Failure failure;
  const std::string_view rest(std::from_chars(line.begin(), line.end(), failure.status).ptr,
                              line.end());
  if (failure.status == 0 || !rest.starts_with(": ")) return std::nullopt;
  failure.cause = rest.substr(2);
  return failure;
}

// The task may have written these tags too, so the outermost ones count.
std::string_view task_part_of(std::string_view stderr_out) {
  constexpr std::string_view opening = "<stderr_txt>";
  const std::size_t start = stderr_out.find(opening);
  if (start == std::string_view::npos) return {};
  stderr_out.remove_prefix(start + opening.size());
  if (stderr_out.starts_with('\n')) stderr_out.remove_prefix(1);
  stderr_out = stderr_out.substr(0, stderr_out.rfind("</stderr_txt>"));
  if (stderr_out.ends_with('\n')) stderr_out.remove_suffix(1);
  return stderr_out;
}

}  // namespace allot::wrapping
