// What the life cycle knows of a job and of those who ran it. Plain data; the numbers are those of
// the stock tables.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/hosts/records.h"

namespace allot::life {

// States that the scheduler never meets.
inline constexpr Outcome could_not_send{2};
inline constexpr Outcome not_needed{5};
inline constexpr Validation unchecked{3};
inline constexpr Validation too_late{5};

inline constexpr TimePoint never{std::chrono::seconds{2'147'483'647}};

// Of assimilation, and of the deletion of files.
enum class Stage : std::uint8_t { not_yet = 0, ready = 1, done = 2, failed = 3 };

// The bits of Work::failures.
namespace failure {
inline constexpr unsigned unsendable = 1;
inline constexpr unsigned too_many_errors = 2;
inline constexpr unsigned no_agreement = 4;
inline constexpr unsigned too_many_copies = 8;
inline constexpr unsigned cancelled = 16;
}  // namespace failure

// A `result` row. One without an id is yet to be inserted.
struct Copy {
  ResultId id{};
  std::string name;
  std::string xml;
  int priority = 0;
  HostId host{};
  UserId user{};
  bool trusted = false;  // Its account is.
  std::string reported_files;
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

  friend bool operator==(const Copy&, const Copy&) = default;

  [[nodiscard]] bool succeeded() const {
    return state == ServerState::over && outcome == Outcome::success;
  }
  [[nodiscard]] bool awaits_check() const {
    return succeeded() && validation == Validation::pending;
  }
  [[nodiscard]] bool is_overdue(TimePoint now) const {
    return state == ServerState::in_progress && deadline < now;
  }
};

// How much an answer's folder holds.
struct Extent {
  std::int64_t files = -1;  // -1 is not known.
  std::int64_t bytes = 0;

  friend bool operator==(const Extent&, const Extent&) = default;
};

// A `workunit` row with its results, the oldest first.
struct Work {
  WorkunitId id{};
  AppId app{};
  std::string name;
  std::string xml;
  std::string output_template;
  int batch = 0;
  int priority = 0;
  int size_class = -1;
  Fpops estimate;
  Fpops bound;
  Seconds delay_bound{};
  bool targeted = false;  // The scheduler makes its copies.
  JobRules rules;
  int quorum = 1;
  int max_errors = 0;
  int max_successes = 0;
  int max_copies = 0;

  int wanted = 1;  // Copies that are to be unsent, running or successful.
  unsigned failures = 0;
  bool needs_validation = false;
  ResultId canonical{};
  double credit = 0;  // Before there is a canonical result: what the submitter fixed, if anything.
  Stage assimilation{};
  Stage deletion{};
  int redundancy_class = 0;
  VersionId homogeneous_version{};
  TimePoint next_look;
  std::vector<Copy> copies;
  Extent kept;  // Known only to the step that keeps the answer.

  friend bool operator==(const Work&, const Work&) = default;

  [[nodiscard]] bool has_answer() const { return canonical != ResultId{}; }

  // Null if there is none.
  [[nodiscard]] const Copy* answer() const {
    for (const Copy& copy : copies) {
      if (has_answer() && copy.id == canonical) return &copy;
    }
    return nullptr;
  }
};

enum class Comparison : std::uint8_t { bitwise = 0, accept_all = 1, script = 2 };

// An `allot_app` row.
struct Handling {
  Comparison comparison{};
  bool has_checker = false;
  bool has_assimilator = false;
};

struct AppTerms {
  std::string name;
  double least_pfc = 1;  // Peak FLOPs for each estimated one, of the most efficient version.
  bool scales_trusted_hosts_only = false;
  bool replicates_adaptively = false;
  Handling handling;
};

using Apps = std::map<AppId, AppTerms>;

struct Average {
  double count = 0;
  double mean = 0;
  double variance = 0;
  double squares = 0;  // The sum of squared deviations, while the mean is still a plain one.

  friend bool operator==(const Average&, const Average&) = default;
};

struct Balance {
  double total = 0;
  double daily = 0;
  double updated = 0;  // In seconds of Unix time.

  friend bool operator==(const Balance&, const Balance&) = default;
};

// The rows that a judged or overdue copy changes. One that no longer exists is absent.
struct Ledger {
  struct Host {
    Balance credit;
    UserId user{};
    Seconds turnaround{};
    friend bool operator==(const Host&, const Host&) = default;
  };
  struct User {
    Balance credit;
    std::int64_t team = 0;
    friend bool operator==(const User&, const User&) = default;
  };
  struct Version {
    Balance credit;
    Average pfc;
    double scale = 0;
    friend bool operator==(const Version&, const Version&) = default;
  };
  struct Record {  // A `host_app_version` row.
    Average pfc;
    Average seconds_per_flop;
    Average turnaround;
    int daily_quota = 0;
    int consecutive_valid = 0;
    friend bool operator==(const Record&, const Record&) = default;
  };
  using RecordKey = std::pair<HostId, VersionId>;

  static RecordKey key(const Work& work, const Copy& copy) {
    return {copy.host, standing_key(work.app, copy.version)};
  }

  std::map<HostId, Host> hosts;
  std::map<UserId, User> users;
  std::map<std::int64_t, Balance> teams;
  std::map<VersionId, Version> versions;
  std::map<RecordKey, Record> records;
};

}  // namespace allot::life
