#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "db/core/connection.h"
#include "model/plan.h"
#include "policy/snapshot.h"

namespace allot::rpc {

// Finds the jobs that use a host's files, wherever they stand in their queues. For one group.
class LocalityLists {
 public:
  LocalityLists(db::Connection& connection, const QueueRules& rules)
      : connection_(connection), rules_(rules) {}

  // Adds to `queues` more jobs for the files that the host holds or is being sent, if they could
  // improve the plan. Returns whether there were any. No job is added twice for one file.
  bool extend(const policy::Snapshot& snapshot, const Plan& plan, std::vector<JobQueue>& queues);

 private:
  bool read(const policy::Snapshot& snapshot, FileKey file, std::size_t count,
            std::vector<JobQueue>& queues);

  db::Connection& connection_;
  const QueueRules& rules_;
  std::map<std::pair<HostId, FileKey>, std::size_t> next_count_;  // 0 once all have been read.
  std::set<std::pair<FileKey, ResultId>> added_;
};

}  // namespace allot::rpc
