// Dedicated hosts with their claims and holds. Change them only under lock_dedicated_hosts().
#pragma once

#include <span>
#include <vector>

#include "db/core/connection.h"
#include "model/reservations/node.h"

namespace allot::db {

// By id. A host that has never polled has no node.
[[nodiscard]] std::vector<Node> load_nodes(Connection& connection,
                                           const std::vector<HostId>& hosts);
[[nodiscard]] std::vector<Node> load_all_nodes(Connection& connection);

// A few that have spare CPUs, have polled since `since`, and have not been offered `newest`.
[[nodiscard]] std::vector<HostId> hungry_hosts(Connection& connection, TimePoint since,
                                               ResultId newest, const std::vector<HostId>& except);

struct NodeChange {
  const Node& before;
  const Node& after;
  Instances spare;
};

// Everything but the holds.
void store_nodes(Connection& connection, std::span<const NodeChange> changes);
void store_holds(Connection& connection, std::span<const Node> nodes);
void forget_nodes(Connection& connection, const std::set<HostId>& hosts);

}  // namespace allot::db
