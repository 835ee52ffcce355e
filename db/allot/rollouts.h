// Roll-outs and recalls. The catalog reads them with the versions.
#pragma once

#include <span>
#include <vector>

#include "db/core/connection.h"
#include "model/rollout.h"

namespace allot::db {

struct StoredRollout {
  AppId app{};
  int version_number = 0;
  Rollout rollout;
  TimePoint next_look;
};

[[nodiscard]] std::vector<StoredRollout> load_rollouts(Connection& connection);
void store_rollout(Connection& connection, const StoredRollout& stored);

// Changes nothing, and returns false, if the admin has changed it since it was `seen`.
bool advance_rollout(Connection& connection, const StoredRollout& seen, const StoredRollout& next);

// Also ends a recall.
void restore_version(Connection& connection, VersionId version);

void store_recall(Connection& connection, VersionId version, TimePoint now);
[[nodiscard]] std::vector<VersionId> recalled_since(Connection& connection, TimePoint since);

// The version's tasks in progress go to other versions, and count against nobody.
// It makes its own transactions, and returns the number of tasks.
std::size_t recall_tasks(Connection& connection, VersionId version, TimePoint now);

// Whether the version in that column is recalled, or has not reached every host.
[[nodiscard]] Sql is_in_doubt(const Sql& version);

}  // namespace allot::db
