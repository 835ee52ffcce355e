// What is known and expected of a batch that is under way. docs/explanation/finishing.md explains
// how it is used.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "model/units.h"

namespace allot {

// The hosts that have called within a day.
struct FleetSize {
  double hosts = 0;
  double cpus = 0;
};

// A batch as the database has it. A nominal time is a job's estimate over the host's peak speed.
struct BatchView {
  struct Flight {  // A task in progress, of a job that has not ended.
    WorkunitId job{};
    HostId host{};
    TimePoint sent;
    Seconds nominal{};
  };
  struct Return {  // One of the latest successes.
    HostId host{};
    TimePoint sent;
    TimePoint received;
    Seconds elapsed{};
    Seconds nominal{};
    Fpops estimate;
  };
  struct Host {
    TimePoint last_contact;
    int cpus = 1;
    double availability = 1;
  };
  struct Job {
    int wanted = 1;  // Further successes.
    bool has_unsent = false;
    int failures = 0;
  };

  static constexpr std::size_t most_returns = 500;

  TimePoint started;
  double size = 0;    // In jobs.
  double unsent = 0;  // In tasks.
  FleetSize fleet;
  std::vector<Return> returns;
  std::vector<Flight> flights;     // Only near its end.
  std::map<WorkunitId, Job> jobs;  // Those of the flights.
  std::map<HostId, Host> hosts;    // Those of the flights and the returns.

  // Its last tasks will have gone out before half the fleet's CPUs have taken another.
  [[nodiscard]] bool is_near_its_end() const { return unsent < std::max(1.0, fleet.cpus / 2); }
};

// What each request needs to know of it.
struct BatchOutlook {
  double unsent = 0;
  double fleet_cpus = 0;
  double slowness = 0;  // Its tasks' real times over their nominal ones. 0 until one is back.
  Seconds longest{};    // A task that takes longer on some host would hold the batch up.
  Seconds interval{};   // At which its hosts are asked to call.
  Seconds tail{};       // How much later it will end than its present rate suggests.
  Fpops usual_size;     // The estimate of the jobs that `longest` is meant for.
};

using Outlooks = std::map<int, BatchOutlook>;  // By batch.

// Why a job gets a backup copy. It is about the task that is expected back last.
enum class Straggle : std::uint8_t { silent, overdue, slow };
inline constexpr std::array<std::string_view, 3> straggle_names{"host_silent", "task_overdue",
                                                                "host_slow"};

struct Backup {
  WorkunitId job{};
  HostId host{};
  Straggle why{};
  Seconds expected_in{};
};

// A batch's rate is taken over this many of its latest jobs.
constexpr std::int64_t jobs_for_a_rate(std::int64_t ended) {
  return std::max<std::int64_t>(50, ended / 10);
}

// `rate` is in jobs a second, and must be positive.
constexpr Seconds time_left(double unfinished, double rate, Seconds tail) {
  return Seconds{unfinished / rate} + tail;
}

}  // namespace allot
