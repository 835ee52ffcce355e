// The daily quota: how many tasks of one version a host may take in a day.
#pragma once

#include <optional>

#include "model/hosts/records.h"
#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::policy {

// Starts the host's new day, if one has begun since its last contact.
void roll_day(Snapshot& snapshot);

// The host's record for a version, made if there is none.
HostAppVersion& standing_for(HostAppVersions& host_versions, VersionId key,
                             const Settings& settings);

// A success doubles the quota, up to the project's. An error takes one off, down to one.
void adjust_quota(HostAppVersion& host_version, const Ending& ending, const Settings& settings);

// For an error, or a result that never came.
void note_error(HostAppVersion& host_version, int full_quota);

// Nothing if the project sets no quota.
[[nodiscard]] std::optional<double> daily_limit(const HostAppVersion& host_version,
                                                Resource resource, const Snapshot& snapshot);

// Errors have worn the quota down, and the host has never returned a valid result.
[[nodiscard]] bool is_failing(const HostAppVersion& host_version, const Settings& settings);

}  // namespace allot::policy
