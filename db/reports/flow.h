// How the project's jobs are faring. It takes no locks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "db/batches/batches.h"
#include "model/health.h"

namespace allot::db {

// A few hundred of the app's tasks that were reported since then, the latest first.
[[nodiscard]] std::vector<PastTask> latest_tasks(Connection& connection, AppId app,
                                                 TimePoint since);

// The unsent tasks of each app that has any and is not in `except`, by its name.
[[nodiscard]] std::map<std::string, std::int64_t> unsent_tasks_of_others(
    Connection& connection, const std::vector<AppId>& except);

// When the oldest unsent task of a current app was made. Nothing if there is none.
[[nodiscard]] std::optional<TimePoint> queued_since(Connection& connection);

[[nodiscard]] bool has_task_in_progress(Connection& connection, AppId app = {});
[[nodiscard]] bool has_host_called(Connection& connection, TimePoint since);

struct PausedBatch {
  Batch batch;
  std::string reason;
};

[[nodiscard]] std::vector<PausedBatch> paused_batches(Connection& connection);

struct JobCounts {
  std::int64_t waiting = 0;
  std::int64_t running = 0;
  std::int64_t done = 0;
  std::int64_t failed = 0;
};

// It reads every workunit.
[[nodiscard]] JobCounts count_jobs(Connection& connection);

}  // namespace allot::db
