#pragma once

#include <map>
#include <optional>
#include <vector>

#include "db/allot/dedicated_hosts.h"
#include "model/hosts/reply.h"
#include "policy/snapshot.h"

namespace allot::rpc {

// The polls of dedicated hosts in one group. They take one lock, so that a poll and a placement
// of the reservations never overlap, on any server.
class DedicatedPolls {
 public:
  // `dedicated_hosts` may be null.
  DedicatedPolls(db::Connection& connection, const DedicatedHosts* dedicated_hosts, TimePoint now)
      : connection_(connection), dedicated_hosts_(dedicated_hosts), now_(now) {}

  // Finds those that were dedicated. Only a host that was once asked for its workload can be one.
  void find_released(const std::vector<policy::Snapshot*>& snapshots);

  [[nodiscard]] bool needs_held_tasks(const policy::Snapshot& snapshot) const {
    return includes(snapshot) || released_.contains(snapshot.host.id);
  }

  // After the reports and before the decision. Places the reservations again if that is due.
  void prepare(std::vector<policy::Snapshot*> snapshots, ResultId newest);

  // After the decision: adds the aborts and the time of the next poll, or a released host's
  // deadlines.
  void finish(const policy::Snapshot& snapshot, Reply& reply);

  // The new placement, and what finish() was given.
  void store();

 private:
  [[nodiscard]] bool includes(const policy::Snapshot& snapshot) const;
  void place_if_due(const std::vector<policy::Snapshot*>& snapshots, db::Placement last);
  void count_earlier_preemptions();

  db::Connection& connection_;
  const DedicatedHosts* dedicated_hosts_;
  TimePoint now_;
  std::map<HostId, Node> before_;
  std::set<HostId> released_;
  std::optional<db::Placement> placement_;  // If the reservations were placed again,
  std::vector<Node> moved_;                 // with the nodes whose holds that changed.
  std::vector<std::pair<Plan*, const Request*>> finished_;
};

}  // namespace allot::rpc
