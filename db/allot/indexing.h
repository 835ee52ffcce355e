// Keeping `allot_queue` and its two side tables in step with the stock ones.
#pragma once

#include <span>
#include <vector>

#include "db/core/connection.h"
#include "model/jobs/sendable_result.h"
#include "model/settings.h"

namespace allot::db {

[[nodiscard]] ResultId newest_result(Connection& connection);

// Files the results created since the last call by any server, up to `newest`, and all of them anew
// if the rules have changed. Does a bounded amount of work, and returns false if some are left.
// A long transaction may commit after newer results have been indexed. The first result that was
// passed in this way is remembered, and indexing returns to it. Call outside a transaction.
// `configured` is the sharing that the options ask for.
bool index_new_jobs(Connection& connection, ResultId newest, const QueueRules& rules = {},
                    Sharing configured = Sharing::none);

// Files up to a thousand sendable results that are not in the queue, and says whether there were
// any. It reads the whole queue, so it is for when that is short.
bool index_missed_jobs(Connection& connection, const QueueRules& rules = {});

// The results after `from`, up to and including `to`.
struct Stretch {
  std::int64_t from = 0;
  std::int64_t to = 0;
};

// Makes the next stretch of the queue agree with the stock tables, round and round. This catches
// what other programs have sent, cancelled or changed.
Stretch reconcile_queue(Connection& connection, const QueueRules& rules = {});

// Puts each job under its bucket and place, wherever it was before.
void index_jobs(Connection& connection, std::span<const SendableResult> jobs);
void unindex_jobs(Connection& connection, const std::vector<ResultId>& results);
void unindex_inputs(Connection& connection, const std::vector<ResultId>& results);

}  // namespace allot::db
