#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/project.h"
#include "db/stock/assignments.h"
#include "model/hosts/reply.h"
#include "policy/snapshot.h"

namespace allot::rpc {

// The targeted and broadcast jobs of one group, whose results are created as they are sent.
class AssignedJobs {
 public:
  AssignedJobs(db::Connection& connection, const config::Project& project)
      : connection_(connection), project_(project) {}

  // Sets the snapshot's assignments. One whose output template is unusable is left out, with a
  // warning.
  void offer(policy::Snapshot& snapshot, const UserRecord& user,
             std::vector<std::string>& warnings);

  // Gives each assigned task of the reply a result of its own.
  void create_results(Reply& reply, const policy::Snapshot& snapshot);

 private:
  [[nodiscard]] const std::string& fault_of(const db::AssignedJob& job);

  db::Connection& connection_;
  const config::Project& project_;
  std::map<ResultId, db::AssignedJob> offered_;  // By the ids that stand in for their results'.
  std::map<std::string, std::string> template_faults_;
};

}  // namespace allot::rpc
