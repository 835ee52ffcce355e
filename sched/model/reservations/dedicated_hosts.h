// What reservations.cfg says of the project's own machines. docs/how-to/reservations.md describes
// it.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/units.h"

namespace allot {

enum class Preemption : std::uint8_t { requeue, suspend };

// With the flags of its QOS. Zero is no limit.
struct JobClass {
  bool preemptor = false;
  bool preemptee = false;
  Instances most_cpus;
  Seconds wall_limit{};
  Seconds overrun{};
};

// What access lists know a job by. Names of classes and groups are in lower case throughout.
struct Credentials {
  std::string job_class;
  UserId submitter{};

  friend bool operator==(const Credentials&, const Credentials&) = default;
};

enum class Affinity : std::uint8_t { last_resort, neutral, preferred };

struct AccessEntry {
  bool is_group = false;  // Otherwise it names a class.
  std::string name;
  Affinity affinity = Affinity::preferred;
  bool required = false;
  bool denied = false;
};

enum class Period : std::uint8_t { day, week, infinity };

struct StandingReservation {
  std::string name;
  Period period = Period::day;
  std::chrono::seconds start{};  // On the local clock, from midnight or from Sunday's.
  std::chrono::seconds end{};    // Zero is the end of the period.
  std::bitset<7> days{0x7F};     // From Sunday.
  int depth = 2;

  // It is measured in tasks, each a bundle that sits on one host.
  Instances task_cpus;  // Zero is all of the host's.
  Bytes task_memory;
  int tasks = 0;  // Zero is all that its hosts have.
  int least_per_host = 1;
  std::set<HostId> hosts;  // Empty means any.
  bool floats = false;

  std::vector<AccessEntry> access;
  std::optional<AccessEntry> owner;
  bool owner_preempts = false;
};

// One window of a reservation. Half-open, so one may end when another starts.
struct Occurrence {
  const StandingReservation* reservation = nullptr;
  TimePoint start;
  TimePoint end;
};

struct DedicatedHosts {
  std::set<HostId> hosts;  // The dedicated ones.
  std::map<std::string, JobClass, std::less<>> classes;
  std::map<std::string, std::set<UserId>, std::less<>> groups;
  std::vector<StandingReservation> reservations;  // The first has first choice of hosts.
  Preemption preemption = Preemption::requeue;
  int most_preemptions = 3;  // Of one job.
  Seconds poll_interval{30};
  std::string time_zone;  // Empty for the server's.
  std::string digest;     // Of the file's text.

  // After this long without a poll, a host counts as gone.
  [[nodiscard]] Seconds longest_silence() const {
    return std::max(10 * poll_interval, Seconds{300});
  }

  [[nodiscard]] JobClass job_class(std::string_view name) const {
    const auto found = classes.find(name);
    return found == classes.end() ? JobClass{} : found->second;
  }
  [[nodiscard]] const StandingReservation* reservation(std::string_view name) const {
    const auto found = std::ranges::find(reservations, name, &StandingReservation::name);
    return found == reservations.end() ? nullptr : &*found;
  }
};

}  // namespace allot
