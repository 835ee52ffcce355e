// A batch's figures, as `status` and `wait` show them.
#pragma once

#include "cli/output.h"
#include "db/batches/batches.h"
#include "db/batches/overview.h"

namespace allot::batches {

[[nodiscard]] db::BatchOverview overview_of(cli::Session& session, const db::Batch& batch);

[[nodiscard]] cli::Json json_of(const db::BatchOverview& at);

// "36 done, 12 failed, 4 running, 8 waiting".
[[nodiscard]] std::string counts_of(const db::BatchOverview& at);

// "14 jobs a minute, about 2 min left". Empty while no job has ended.
[[nodiscard]] std::string pace_of(const db::BatchOverview& at);

// Why the batch is paused, and how to go on.
[[nodiscard]] std::string pause_text(const db::Batch& batch, const std::string& reason);

}  // namespace allot::batches
