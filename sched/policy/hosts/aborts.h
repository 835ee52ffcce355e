#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/hosts/records.h"
#include "model/hosts/reply.h"

namespace allot::policy {

using ListedResults = std::unordered_map<std::string, ListedResult>;

// A task that can earn nothing is aborted. One that is merely no longer needed may finish, and earn
// its credit, if it has started. A project that sends no aborts still does for what it took back.
[[nodiscard]] std::vector<Abort> choose_aborts(std::span<const ListedTask> tasks, HostId host,
                                               const ListedResults& results, bool send_aborts);

}  // namespace allot::policy
