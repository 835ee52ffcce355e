// Keeping a batch's jobs from being sent.
//
// A pause is one row in `allot_pause`. Bounded steps then bring the batch's results in line with
// it: they are made inactive, which every scheduler passes over, and unsent again afterwards.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "db/batches/outcomes.h"
#include "model/settings.h"

namespace allot::db {

// Of the oldest jobs that were not cancelled. Empty if any job of the batch is done.
[[nodiscard]] std::vector<JobStatus> first_outcomes(Connection& connection, int batch,
                                                    std::size_t most);

// Both return whether that is a change. A batch with nothing left to send is not paused.
bool pause_batch(Connection& connection, int batch, const std::string& reason);
bool resume_batch(Connection& connection, int batch);

[[nodiscard]] std::optional<std::string> reason_for_pause(Connection& connection, int batch);

// Those whose results are not all in line yet.
[[nodiscard]] std::vector<int> batches_to_align(Connection& connection);

// Takes one step, and returns whether there may be another.
bool align_results(Connection& connection, int batch, const QueueRules& rules);

}  // namespace allot::db
