// Removing a batch from a project.
#pragma once

#include <cstdint>

#include "config/project.h"
#include "project/submitters/requester.h"

namespace allot::project {

struct Deleted {
  std::size_t jobs = 0;
  std::size_t files = 0;
  std::uintmax_t bytes = 0;  // That are free again.
};

// Cancels its jobs, and removes their rows, uploads and answers, and the inputs that no other job
// uses. Files go before the rows that name them, so after an interruption it can be repeated.
Deleted delete_batch(db::Connection& connection, const config::Project& project,
                     const db::Batch& batch, const Requester& requester = {});

// The same, but an empty batch stays, whose state tells the stock clients that it is retired.
Deleted retire_batch(db::Connection& connection, const config::Project& project,
                     const db::Batch& batch, const Requester& requester = {});

}  // namespace allot::project
