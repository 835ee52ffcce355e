// What is known of one host's work with one version.
#pragma once

#include <cstdint>
#include <map>

#include "model/hosts/host.h"
#include "model/units.h"

namespace allot {

struct Average {
  double count = 0;
  double mean = 0;
  double variance = 0;
  double squares = 0;  // The sum of squared deviations, while the mean is still a plain one.

  friend bool operator==(const Average&, const Average&) = default;
};

// A `host_app_version` row.
struct HostAppVersion {
  Average pfc;               // These three belong to the validator.
  Average seconds_per_flop;  // Per estimated FLOP: the inverse of the APR.
  Average turnaround;        // In seconds.

  int daily_quota = 0;  // For each processor.
  int sent_today = 0;
  int consecutive_valid = 0;

  friend bool operator==(const HostAppVersion&, const HostAppVersion&) = default;
};

// Keyed by host_version_key().
using HostAppVersions = std::map<VersionId, HostAppVersion>;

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

constexpr VersionId host_version_key(AppId app, VersionId version) {
  return is_anonymous(version) ? VersionId{(number(app) * anonymous_keys_per_app) - number(version)}
                               : version;
}

}  // namespace allot
