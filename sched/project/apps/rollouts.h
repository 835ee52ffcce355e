// Rolling versions out, and withdrawing them. Everything throws with a message for the admin.
#pragma once

#include <string>
#include <vector>

#include "db/core/connection.h"
#include "model/catalog.h"

namespace allot::project {

// The builds need not have been published yet. It begins a new stage, and ends a halt.
void set_rollout(db::Connection& connection, const App& app, int version_number, double share,
                 bool automatic);

// `target` is a version's id or, if `version` is given, an app. All its builds of that number are
// meant.
[[nodiscard]] std::vector<AppVersion> find_versions(db::Connection& connection,
                                                    const std::string& target,
                                                    const std::string& version);

// Returns how many tasks were taken back.
std::size_t deprecate_versions(db::Connection& connection, const std::vector<AppVersion>& versions,
                               bool recall);

// Of a few hundred hosts at most: some from inside each share of the app, and some from outside.
[[nodiscard]] std::vector<TrackRecord> sample_track_records(db::Connection& connection,
                                                            const App& app);

// Reviews the automatic roll-outs that are due, and completes the latest recalls. Returns lines for
// the log.
[[nodiscard]] std::vector<std::string> tend_rollouts(db::Connection& connection, TimePoint now);

}  // namespace allot::project
