// One task of a job, as the life cycle knows it.
#pragma once

#include <string>

#include "model/jobs/states.h"
#include "model/units.h"

namespace allot {

// A `result` row. One without an id is yet to be inserted.
struct Result {
  ResultId id{};
  std::string name;
  std::string xml;
  int priority = 0;
  HostId host{};
  UserId user{};
  bool trusted = false;      // Its account is.
  bool established = false;  // Its account has had a valid result.
  std::string reported_files;
  bool excused = false;  // It failed under a version that is in doubt, and the job has a choice.
  VersionId version{};
  TimePoint sent;
  TimePoint deadline;
  TimePoint received;
  int exit_status = 0;
  Seconds elapsed{};
  Flops peak_speed;

  ServerState state = ServerState::unsent;
  Outcome outcome{};
  Validation validation{};
  Stage deletion{};
  bool outlier = false;
  double credit = 0;

  friend bool operator==(const Result&, const Result&) = default;

  [[nodiscard]] bool succeeded() const {
    return state == ServerState::over && outcome == Outcome::success;
  }
  [[nodiscard]] bool has_program_failure() const { return is_program_failure(outcome, validation); }
  [[nodiscard]] bool is_of_known_account() const { return trusted || established; }
  [[nodiscard]] bool awaits_check() const {
    return succeeded() && validation == Validation::pending;
  }
  [[nodiscard]] bool is_overdue(TimePoint now) const {
    return state == ServerState::in_progress && deadline < now;
  }
};

}  // namespace allot
