// What the database holds about the caller. State numbers are those of the stock tables.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/hosts/host.h"
#include "model/hosts/request.h"
#include "model/jobs/sendable_result.h"
#include "model/units.h"

namespace allot {

enum class ServerState : std::uint8_t { inactive = 1, unsent = 2, in_progress = 4, over = 5 };

enum class Outcome : std::uint8_t {
  none = 0,
  success = 1,
  client_error = 3,
  no_reply = 4,
  not_needed = 5,
  validate_error = 6,
  detached = 7,
};

enum class Validation : std::uint8_t { pending = 0, valid = 1, invalid = 2, inconclusive = 4 };

namespace exit_status {
inline constexpr int download_failed = -186;
inline constexpr int upload_failed = -187;
inline constexpr int time_limit = 197;
inline constexpr int unstarted_and_late = 200;
inline constexpr int aborted_by_project = 202;
inline constexpr int aborted_by_user = 203;
}  // namespace exit_status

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

// One host's standing with one version: a `host_app_version` row.
struct Standing {
  double pfc_samples = 0;  // These five belong to the validator.
  double pfc_mean = 0;
  double time_samples = 0;
  double time_mean = 0;  // Seconds per estimated FLOP: the inverse of the APR.
  double time_variance = 0;

  int daily_quota = 0;  // For each processor.
  int sent_today = 0;
  int consecutive_valid = 0;

  double turnaround_samples = 0;  // These belong to the validator too.
  Seconds turnaround{};

  friend bool operator==(const Standing&, const Standing&) = default;
};

// Keyed by standing_key().
using Standings = std::map<VersionId, Standing>;

// Results of the anonymous platform carry a code for the processor in place of a version id.
constexpr VersionId anonymous_version(Processor processor) {
  return VersionId{processor == Processor::other ? -1 : -2 - number(processor)};
}

constexpr Processor anonymous_processor(VersionId code) {
  const auto index = -2 - number(code);
  const bool known = index >= 0 && index < number(Processor::other);
  return known ? static_cast<Processor>(index) : Processor::other;
}

constexpr bool is_anonymous(VersionId version) { return number(version) < 0; }

inline constexpr std::int64_t anonymous_keys_per_app = 1'000'000;

constexpr VersionId standing_key(AppId app, VersionId version) {
  return is_anonymous(version) ? VersionId{(number(app) * anonymous_keys_per_app) - number(version)}
                               : version;
}

// A task that the database has in progress on the host.
struct HeldTask {
  Job job;
  std::string name;
  VersionId version{};
  TimePoint sent;
  TimePoint deadline;     // As stored, so with the grace period.
  bool unneeded = false;  // Its job has failed, was cancelled or has its answer.
};

// The row of a task that a host lists.
struct ListedResult {
  HostId host{};
  ServerState state{};
  Outcome outcome{};
  bool cancelled = false;  // These two are of its job.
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
};

// Aborts and failed transfers say nothing about how the host runs the version.
constexpr bool tells_of_the_host(const Ending& ending) {
  using namespace exit_status;
  if (ending.outcome != Outcome::client_error) {
    return ending.outcome == Outcome::success || ending.outcome == Outcome::validate_error;
  }
  const int status = ending.exit_status;
  return status != download_failed && status != upload_failed && status != unstarted_and_late &&
         status != aborted_by_project && status != aborted_by_user;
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
