// The `allot_tally` table: counts that all of a project's servers add to.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "db/core/connection.h"

namespace allot::db {

inline constexpr std::chrono::seconds counter_period{300};

// These numbers are stored.
enum class Metric : std::uint8_t {
  requests = 1,         // By outcome.
  latency = 2,          // Requests, by the upper bound of their time.
  latency_sum = 3,      // In seconds.
  work_requests = 4,    // Requests that asked for work.
  empty_replies = 5,    // To those, by the leading reason.
  refusals = 6,         // Requests in which a reason held a task back.
  database_errors = 7,  // Failed requests and failed rounds of duties.
  sent = 8,             // Tasks. From here to `elapsed`, by app and version.
  reported = 9,         // Tasks, by outcome.
  ratio = 10,           // Successes, by the upper bound of real over estimated run time.
  ratio_sum = 11,
  estimated = 12,  // The seconds of those successes.
  elapsed = 13,
  unsent = 14,  // These two are levels, read once in each period.
  in_progress = 15,
  backups = 16,  // Copies, by why they were added.
  lost_claims = 17,
};

struct CounterKey {
  Metric metric{};
  std::string label;
  AppId app{};
  VersionId version{};

  friend auto operator<=>(const CounterKey&, const CounterKey&) = default;
};

using Counters = std::map<CounterKey, double>;

// Adds to the current period and to the totals.
void add_counters(Connection& connection, const Counters& counters, TimePoint now);
void store_level(Connection& connection, Metric metric, double level, TimePoint now);

[[nodiscard]] Counters total_counters(Connection& connection);
[[nodiscard]] Counters counters_since(Connection& connection, TimePoint since);

// A count's sum, or a level's mean, in each `step` that has any, by the step's start.
[[nodiscard]] std::map<TimePoint, double> counter_series(Connection& connection, Metric metric,
                                                         TimePoint since,
                                                         std::chrono::seconds step);

// Removes a bounded number of rows.
void sweep_counters(Connection& connection, TimePoint before);

}  // namespace allot::db
