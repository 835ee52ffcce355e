// How a Job is selected from `result r` joined to `workunit w`.
#pragma once

#include "db/core/connection.h"
#include "model/jobs/sendable_result.h"
#include "model/settings.h"

namespace allot::db {

// The project's rules, from its options and its apps.
[[nodiscard]] QueueRules queue_rules(Connection& connection, const Settings& settings);

// Both must be given the same rules.
[[nodiscard]] Sql job_columns(const QueueRules& rules = {});
[[nodiscard]] SendableResult read_job(Row& row, const QueueRules& rules = {});

// The rules of `workunit w`, as one column.
[[nodiscard]] Sql rules_column();
[[nodiscard]] JobRules read_rules(Row& row);

// The Holder::Fate of `result c`, and when it ended.
[[nodiscard]] Sql fate_column();
[[nodiscard]] Sql ending_column();

}  // namespace allot::db
