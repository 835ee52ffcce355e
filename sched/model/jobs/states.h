// The states of results and workunits. The numbers are those of the stock tables.
#pragma once

#include <cstdint>

namespace allot {

enum class ServerState : std::uint8_t { inactive = 1, unsent = 2, in_progress = 4, over = 5 };

enum class Outcome : std::uint8_t {
  none = 0,
  success = 1,
  could_not_send = 2,
  client_error = 3,
  no_reply = 4,
  not_needed = 5,
  validate_error = 6,
  detached = 7,
};

enum class Validation : std::uint8_t {
  pending = 0,
  valid = 1,
  invalid = 2,
  unchecked = 3,
  inconclusive = 4,
  too_late = 5,
};

namespace exit_status {
inline constexpr int too_large = -131;  // An output is.
inline constexpr int download_failed = -186;
inline constexpr int upload_failed = -187;
inline constexpr int disk_limit = 196;
inline constexpr int time_limit = 197;
inline constexpr int memory_limit = 198;
inline constexpr int unstarted_and_late = 200;
inline constexpr int aborted_by_project = 202;
inline constexpr int aborted_by_user = 203;

// Aborts and failed transfers say nothing about how a job runs on a host.
constexpr bool tells_of_the_run(int status) {
  return status != download_failed && status != upload_failed && status != unstarted_and_late &&
         status != aborted_by_project && status != aborted_by_user;
}
}  // namespace exit_status

// A failure of the program that the wrapper has reported, and that is not held against the host. It
// has the stock outcome of an error. It becomes invalid, as other errors are at once, if the job
// succeeds elsewhere.
constexpr bool is_program_failure(Outcome outcome, Validation validation) {
  return outcome == Outcome::client_error && validation == Validation::unchecked;
}

// How a job of a batch has ended. All but the last are stored.
enum class JobStatus : std::uint8_t {
  unfinished = 0,
  done = 1,
  failed = 2,
  cancelled = 3,
  unknown = 4,
};

// Of assimilation, and of the deletion of files.
enum class Stage : std::uint8_t { not_yet = 0, ready = 1, done = 2, failed = 3 };

// `workunit.transitioner_flags`: whether the scheduler makes the job's results as it sends them.
enum class Targeting : std::uint8_t { none = 0, broadcast = 1, targeted = 2 };

// The bits of Workunit::error_mask.
namespace failure {
inline constexpr unsigned unsendable = 1;
inline constexpr unsigned too_many_errors = 2;
inline constexpr unsigned no_agreement = 4;
inline constexpr unsigned too_many_results = 8;
inline constexpr unsigned cancelled = 16;
}  // namespace failure

}  // namespace allot
