// The `allot_tally` table: counts that all of a project's servers add to.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "db/core/connection.h"

namespace allot::db {

inline constexpr std::chrono::seconds tally_period{300};

// These numbers are stored.
enum class Measure : std::uint8_t {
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
};

struct TallyKey {
  Measure measure{};
  std::string label;
  AppId app{};
  VersionId version{};

  friend auto operator<=>(const TallyKey&, const TallyKey&) = default;
};

using Tallies = std::map<TallyKey, double>;

// Adds to the current period and to the totals.
void add_tallies(Connection& connection, const Tallies& tallies, TimePoint now);
void store_level(Connection& connection, Measure measure, double level, TimePoint now);

[[nodiscard]] Tallies total_tallies(Connection& connection);
[[nodiscard]] Tallies tallies_since(Connection& connection, TimePoint since);

// A count's sum, or a level's mean, in each `step` that has any, by the step's start.
[[nodiscard]] std::map<TimePoint, double> tally_series(Connection& connection, Measure measure,
                                                       TimePoint since, std::chrono::seconds step);

// Removes a bounded number of rows.
void sweep_tallies(Connection& connection, TimePoint before);

}  // namespace allot::db
