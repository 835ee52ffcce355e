// Why a batch does not move, in words.
#pragma once

#include <string>
#include <vector>

#include "cli/session.h"
#include "diagnose/holdups.h"

namespace allot::batches {

using diagnose::Holdup;

[[nodiscard]] std::string text_of(const std::vector<Holdup>& holdups);

// What holds the batch up until somebody acts, each with its cure. This is quick.
[[nodiscard]] std::vector<std::string> hindrances_of(cli::Session& session, const db::Batch& batch);

}  // namespace allot::batches
