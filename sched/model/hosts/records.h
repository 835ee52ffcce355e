// What the database holds about the caller.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/hosts/host.h"
#include "model/hosts/host_app_version.h"
#include "model/hosts/request.h"
#include "model/jobs/sendable_result.h"
#include "model/jobs/states.h"
#include "model/units.h"

namespace allot {

struct Credit {
  double total = 0;
  double average = 0;
};

struct UserRecord {
  UserId id{};
  TimePoint created;
  std::string name;
  std::string email;
  std::string authenticator;
  std::string password_hash;
  std::string cross_project_id;
  std::string venue;
  std::string computing_preferences;
  std::string project_preferences;
  Credit credit;
  std::int64_t team_id = 0;
  std::string team_name;
  bool targeted_only = false;
  bool trusted = false;
  bool unproven = false;      // It has yet to build up a record of valid results.
  Seconds failures_rested{};  // The state of its allowance for failed tasks.
};

struct HostRecord {
  HostId id{};
  UserId user{};     // None if the host was merged into another,
  int sequence = 0;  // whose id is then kept here.
  TimePoint created;
  TimePoint last_contact;
  std::string venue;
  Credit credit;
  bool banned = false;
  bool drained = false;
  std::string address;
  int contacts_from_address = 0;

  // Enough to tell another computer that inherited this one's identity.
  int cpus = 0;
  std::string cpu_vendor;
  std::string cpu_model;
  std::string os_name;
  std::string os_version;

  bool quick = false;  // The stock census found its turnaround short.
};

// A task that the database has in progress on the host.
struct HeldTask {
  SendableResult job;
  std::string name;
  VersionId version{};
  TimePoint sent;
  TimePoint deadline;     // As stored, so with the grace period.
  bool unneeded = false;  // Its job has failed, was cancelled or has its answer.
  Flops peak;             // Of what it was sent to run on.
};

// The row of a task that a host lists.
struct ListedResult {
  HostId host{};
  ServerState state{};
  Outcome outcome{};
  bool taken_back = false;  // By the admin, or for a reservation.
  bool cancelled = false;   // These two are of its job.
  bool assimilated = false;
};

// The row that a report names.
struct ReportedResult {
  ResultId id{};
  WorkunitId workunit{};
  AppId app{};
  VersionId version{};
  std::string name;
  ServerState state{};
  Outcome outcome{};
  HostId host{};
  UserId host_owner{};
  TimePoint sent;
  bool received = false;  // It has been reported.
  Fpops estimate;         // Its job's.
};

// How one of the host's tasks ended.
struct Ending {
  ResultId result{};
  AppId app{};
  VersionId version{};
  Outcome outcome{};
  Validation validation{};
  int exit_status = 0;

  [[nodiscard]] constexpr bool has_program_failure() const {
    return is_program_failure(outcome, validation);
  }
};

// Whether it says something about how the host runs the version.
constexpr bool tells_of_the_host(const Ending& ending) {
  if (ending.outcome != Outcome::client_error) {
    return ending.outcome == Outcome::success || ending.outcome == Outcome::validate_error;
  }
  return !ending.has_program_failure() && exit_status::tells_of_the_run(ending.exit_status);
}

// A report that is to be stored.
struct Receipt {
  Ending ending;
  WorkunitId workunit{};
  Fpops estimate;
  const Report* report = nullptr;
  Seconds cpu_time{};  // These two are repaired, and replace those of the report.
  Seconds elapsed{};
  bool keep_stderr = true;
  bool was_in_progress = true;
};

}  // namespace allot
