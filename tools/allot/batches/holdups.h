// Why a batch's unfinished jobs wait, and what would move them.
#pragma once

#include <string>
#include <vector>

#include "cli/session.h"
#include "db/batches/batches.h"

namespace allot::batches {

struct Holdup {
  std::string reason;  // For programs: one of our words, or the name of a refusal's reason.
  std::string why;
  std::string cure;  // Empty if waiting is all that is needed.
  HostId host{};     // For jobs that run on one.
  std::int64_t jobs = 0;
  std::string example;
};

// The largest group first. It reads every unfinished job, and offers one of each sort to the hosts
// that have called last.
[[nodiscard]] std::vector<Holdup> holdups_of(cli::Session& session, const db::Batch& batch,
                                             std::size_t hosts_tried);

[[nodiscard]] std::string text_of(const std::vector<Holdup>& holdups);

// What holds the batch up until somebody acts, each with its cure. This is quick.
[[nodiscard]] std::vector<std::string> hindrances_of(cli::Session& session, const db::Batch& batch);

}  // namespace allot::batches
